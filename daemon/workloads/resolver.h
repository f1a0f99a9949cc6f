#pragma once

#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/duration.h"
#include "base/paths.h"
#include "base/result.h"
#include "measure/workload.h"
#include "workloads/cgroup_tree.h"
#include "workloads/container_names.h"
#include "workloads/filters.h"
#include "workloads/identity.h"
#include "workloads/pod_names.h"
#include "workloads/settings.h"

namespace llc {

// Names the workloads behind the kernel's cgroup ids.
class WorkloadResolver {
 public:
  // Without `read_name` and `list_logs`, this process reads the names of containers and pods
  // itself.
  WorkloadResolver(const CgroupSettings& settings, Paths paths, ReadContainerName read_name = {},
                   ListLogFolder list_logs = {});

  void reconfigure(const CgroupSettings& settings);

  // While there is no cgroup2 tree, this looks for one now and then. Returns true when it finds
  // one.
  bool find_mount(Time now);

  // Now and then, this looks for workloads that only the tree of cgroup v1 has.
  void look_at_version_1(Time now);

  // Lifts the limit on the container names that are read in one tick. It is for a caller that asks
  // only once.
  void read_all_names_at_once() { max_names_per_tick_ = std::numeric_limits<int>::max(); }

  // Tells whether that limit or a fault has kept some names of pods or containers from being read.
  bool lacks_names() const { return names_read_ > max_names_per_tick_ || has_name_problem(); }

  // Returns the workload of each cgroup, in the same order. One that cannot be found gets `other`.
  std::vector<WorkloadPtr> resolve(std::span<const CgroupTrail> cgroups, Time now);

  // Returns the workload that owns the cgroup at `path`.
  WorkloadPtr name(const std::string& path, Time now);

  // Returns what the current settings make of a workload that was named before a reload.
  WorkloadPtr revise(const WorkloadPtr& old);

  // This is empty on a host without a cgroup2 tree.
  const std::string& mount() const { return mount_; }

  // Returns when each workload's own cgroup was last made anew, for those where that was seen.
  std::map<std::string, UnixSeconds> restarts() const;

  // Returns the reasons why some workloads cannot be fully named.
  std::vector<Error> problems() const;

 private:
  enum class Names {
    final,
    awaited,     // They are asked for again in the next tick.
    unreadable,  // They probably exist, and are not asked for again.
  };

  struct Named {
    WorkloadPtr workload;
    bool complete = false;  // False while a pod's or container's names are still awaited.
    bool withheld = false;  // It is excluded only for want of a name.
    Time first_seen;
    Time used;
    std::optional<Time> filled;
    // By the container's id. These outlast a reload, until they have been read again.
    std::map<std::string, std::string> container_names;
    std::uint64_t id = 0;  // of the newest cgroup at this path
    std::optional<UnixSeconds> restarted;

    // Returns true if the cgroup has been made anew.
    bool note_id(std::uint64_t seen);
  };

  struct Recent {
    std::uint64_t id;
    WorkloadPtr workload;
  };

  bool has_name_problem() const { return pods_.problem() || !name_problems_.empty(); }
  void forget_unused(Time now);
  Named& look_up(const std::string& path, Time now);
  void fill(Named& named, const std::string& path, Time now);
  bool name_and_exclude(Identity& identity, Named& named, Time now);
  Names add_names(Identity& identity, Named& named, Time now);
  void place_in_pod(Identity& identity, Time now);
  void add_pod_names(Identity& identity, Time now);
  Names add_container_name(Workload& workload, Named& named, bool may_wait, Time now);

  Paths paths_;
  std::optional<Layouts> layouts_;
  std::optional<Filters> filters_;
  ReadContainerName read_name_;
  ListLogFolder list_logs_;
  bool wants_container_names_ = false;
  // Reading a container's name may mean parsing a large file, so the rest wait for the next tick.
  int max_names_per_tick_ = 32;
  Time names_read_at_;
  int names_read_ = 0;  // It counts the container names that were asked for in that tick.
  std::map<ContainerRuntime, Error> name_problems_;
  std::string mount_;
  std::optional<CgroupTree> tree_;
  std::optional<Error> mount_problem_;
  Time next_mount_search_;
  std::optional<Error> version_1_problem_;
  Time next_version_1_search_;
  std::map<std::string, std::string> pods_of_containers_;
  Time next_sandbox_search_;
  PodNames pods_;
  std::optional<Time> pods_read_;
  std::unordered_map<std::string, Named> named_;
  // This cache leads from a cgroup's id straight to its workload, without a look-up of the path. It
  // is sorted by id, has only complete names, and is emptied at each sweep.
  std::vector<Recent> recent_;
  Time swept_;
};

}  // namespace llc
