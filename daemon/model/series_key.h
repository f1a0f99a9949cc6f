#pragma once

#include <bit>
#include <cstdint>
#include <functional>

#include "model/tick.h"

namespace llc {

// A label set. A cgroup's has no pid and no name.
struct SeriesKey {
  explicit SeriesKey(WorkloadPtr cgroup)
      : hash(std::hash<std::string>()(cgroup->path)), workload(std::move(cgroup)) {}

  // Of a task in this key's cgroup. The path is not hashed again.
  SeriesKey process(const Task& task) const {
    SeriesKey key = *this;
    key.pid = task.pid;
    key.comm = task.comm;
    const auto name = std::bit_cast<std::array<std::uint64_t, 2>>(task.comm);
    for (const std::uint64_t word : {name[0], name[1], std::uint64_t{task.pid}}) {
      key.hash = (key.hash ^ word) * 0x9e3779b97f4a7c15;
      key.hash ^= key.hash >> 32;
    }
    return key;
  }

  bool operator==(const SeriesKey& other) const {
    return hash == other.hash && pid == other.pid && comm == other.comm &&
           (workload == other.workload || workload->path == other.workload->path);
  }
  struct Hash {
    std::size_t operator()(const SeriesKey& key) const noexcept { return key.hash; }
  };

  std::uint64_t hash;
  std::uint32_t pid = kNoPid;
  Comm comm{};
  WorkloadPtr workload;
};

}  // namespace llc
