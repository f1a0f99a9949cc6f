#pragma once

#include <set>
#include <string>

#include "base/log.h"
#include "export/snapshot.h"

namespace llc {

// Reports the daemon's state to the log and to systemd. Each message is logged only once.
class Journal {
 public:
  void report(const Snapshot& snapshot);

 private:
  void log_once(LogLevel level, const std::string& line);

  std::set<std::string> logged_;
  std::string status_;
};

}  // namespace llc
