#pragma once

#include <map>
#include <optional>
#include <string>

namespace llc {

// The totals of one event that is counted outside the cores, such as in a memory controller.
struct UncoreFigures {
  std::string name;
  std::string spec;
  std::string pmu;
  std::string direction;  // of DRAM traffic; empty for an extra event
  std::optional<double> running_ratio;
  std::map<int, double> by_socket;
};

}  // namespace llc
