#pragma once

#include <string>
#include <vector>

#include "config/config.h"
#include "export/snapshot.h"

namespace llc {

// One line of `check`.
struct Finding {
  std::string name;
  std::string status;  // ok, warn or fail
  std::string detail;
  std::string remedy;
};

// What the host offers, and what a trial run made of it. Only what keeps a daemon from being ready
// is a failure.
std::vector<Finding> examine(const Config& config, const Snapshot& trial);

}  // namespace llc
