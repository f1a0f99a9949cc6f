#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/fd.h"

namespace llc {

// For each of some CPUs, reads the figures of the CPU's resctrl group on the CPU's cache. The files
// stay open, so that `record` can read them at a high rate.
class ResctrlProbe {
 public:
  struct Reading {
    std::string group;  // It has been through printable().
    std::optional<std::int64_t> occupancy_bytes;
    // The traffic since the last read is unknown if the kernel's counter was reset meanwhile.
    std::optional<std::int64_t> traffic_bytes;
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
