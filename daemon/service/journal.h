#pragma once

#include <set>
#include <string>

#include "base/log.h"
#include "export/snapshot.h"

namespace llc {

// Tells the log and systemd how the daemon is doing, and says each thing once.
class Journal {
 public:
  void report(const Snapshot& snapshot);

 private:
  void log_once(LogLevel level, const std::string& line);

  std::set<std::string> logged_;
  std::string status_;
};

}  // namespace llc
