#pragma once

#include <bit>
#include <cstdint>
#include <functional>

#include "model/tick.h"

namespace llc {

// Identifies a series by its labels. The key of a cgroup has no pid and no process name.
struct SeriesKey {
  explicit SeriesKey(WorkloadPtr cgroup)
      : hash(std::hash<std::string>()(cgroup->path)), workload(std::move(cgroup)) {}

  // Returns the key of a task in this key's cgroup. It mixes the task's name and pid into the
  // cgroup's hash, so that the long path is hashed once for all of the cgroup's tasks.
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
