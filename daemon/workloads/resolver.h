#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/duration.h"
#include "base/paths.h"
#include "base/result.h"
#include "model/workload.h"
#include "workloads/settings.h"

namespace llc {

// Names the workloads behind the kernel's cgroup ids.
class WorkloadResolver {
 public:
  WorkloadResolver(const CgroupSettings& settings, const Paths& paths);

  void reconfigure(const CgroupSettings& settings);

  // The workload of each cgroup, in the same order; all null if the host has no cgroup2 tree. Walks
  // the tree at most once. A cgroup that is gone belongs to its nearest known ancestor's workload.
  std::vector<std::shared_ptr<const Workload>> resolve(std::span<const CgroupTrail> cgroups,
                                                       Time now);

  // What keeps names from being complete, each with its remedy.
  std::vector<Error> problems() const;
};

}  // namespace llc
