#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/fd.h"

namespace llc {

// Reads, at a high rate, the resctrl group that each of some CPUs belongs to, on that CPU's cache.
class ResctrlProbe {
 public:
  struct Reading {
    std::string group;  // printable()
    std::optional<std::int64_t> occupancy_bytes;
    std::optional<std::int64_t> traffic_bytes;  // since the last read; empty across a reset
  };

  // `caches` gives each CPU's cache id.
  ResctrlProbe(const std::string& root, const std::map<int, int>& caches);

  bool empty() const { return by_cpu_.empty(); }
  void read();
  const Reading* of(int cpu) const;

 private:
  struct Files {
    Fd occupancy;
    Fd traffic;
    std::optional<std::int64_t> last_traffic;
    Reading reading;
  };

  std::map<std::string, Files> by_folder_;
  std::map<int, std::string> by_cpu_;
};

}  // namespace llc
