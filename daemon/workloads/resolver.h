#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/duration.h"
#include "base/paths.h"
#include "base/result.h"
#include "model/workload.h"
#include "workloads/cgroup_tree.h"
#include "workloads/pod_names.h"
#include "workloads/settings.h"

namespace llc {

// Names the workloads behind the kernel's cgroup ids.
class WorkloadResolver {
 public:
  WorkloadResolver(const CgroupSettings& settings, Paths paths);
  ~WorkloadResolver();

  void reconfigure(const CgroupSettings& settings);

  // Returns the workload of each cgroup, in the same order. One that cannot be found gets `other`.
  std::vector<WorkloadPtr> resolve(std::span<const CgroupTrail> cgroups, Time now);

  // Returns the workload that owns the cgroup at `path`.
  WorkloadPtr name(const std::string& path, Time now);

  // This is empty on a host without a cgroup2 tree.
  const std::string& mount() const { return mount_; }

  // Returns the reasons why some workloads cannot be fully named.
  std::vector<Error> problems() const;

 private:
  struct Filters;
  struct Named {
    WorkloadPtr workload;
    bool complete = false;  // It is false while a pod's names are still awaited.
    Time first_seen;
    Time used;
  };

  struct Recent {
    std::uint64_t id;
    WorkloadPtr workload;
  };

  void forget_unused(Time now);
  const Named& look_up(const std::string& path, Time now);
  void fill(Named& named, const std::string& path, Time now);

  Paths paths_;
  int depth_ = 0;
  std::unique_ptr<Filters> filters_;
  std::string mount_;
  std::optional<CgroupTree> tree_;
  std::optional<Error> mount_problem_;
  std::optional<PodNames> pods_;
  Time pods_read_;
  std::unordered_map<std::string, Named> named_;
  // This cache leads from a cgroup's id straight to its workload, without a look-up of the path. It
  // is sorted by id, has only complete names, and is emptied at each sweep.
  std::vector<Recent> recent_;
  Time swept_;
};

}  // namespace llc
