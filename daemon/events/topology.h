#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/paths.h"

namespace llc {

// Where an online CPU sits. What sysfs does not tell is empty.
struct CpuPlace {
  int cpu = 0;
  std::optional<int> cache_id;  // its last-level cache; the same number as resctrl's
  std::optional<int> socket;
  std::string core_type;  // on hybrid CPUs its PMU, without "cpu_": "core", "atom"

  bool operator==(const CpuPlace&) const = default;
};

struct LastLevelCache {
  int id = 0;
  int level = 0;
  std::optional<std::uint64_t> size_bytes;

  bool operator==(const LastLevelCache&) const = default;
};

struct Topology {
  std::vector<CpuPlace> cpus;
  std::vector<LastLevelCache> caches;
  std::optional<std::uint64_t> line_bytes;
  std::optional<std::uint64_t> l2_bytes;  // of the first online CPU
};

Topology read_topology(const Paths& paths);

}  // namespace llc
