#pragma once

#include <optional>

#include "explain/scene.h"

namespace llc {

// Where a suspect would do least harm.
struct Move {
  int cache_id = 0;
  CpuList cpus;
  std::optional<CpuList> victim_cpus;  // if the victim must be kept off that cache too
};

// The scene has a suspect, which does its harm on `cache_id`. An error says why no move is good.
Result<Move> choose_move(const Snapshot& snapshot, const Scene& scene, int cache_id);

// Tells whether a command on this workload's cgroup would reach other workloads too.
bool holds_others(const Snapshot& snapshot, const Scene& scene, const Workload& workload);

// Tells why the victim or the suspect cannot be given other CPUs, if it cannot.
std::optional<std::string> why_not_movable(const Snapshot& snapshot, const Scene& scene,
                                           const Subject& subject);

}  // namespace llc
