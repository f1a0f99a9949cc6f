#include "workloads/resolver.h"

#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "workloads/version_1.h"

namespace llc {
namespace {

constexpr Duration kMountSearchInterval = std::chrono::seconds(10);
constexpr Duration kVersion1SearchInterval = std::chrono::minutes(1);
constexpr Duration kRememberNames = std::chrono::seconds(30);
// The kubelet links a container's log after starting it, and a pod's sandbox never gets a link.
// So the resolver keeps looking for a container's name, but only for this long.
constexpr Duration kWaitForNames = std::chrono::minutes(1);
constexpr Duration kSandboxSearchInterval = std::chrono::seconds(5);

// Only the kernel's id of the cgroup tells one job in a slot from the next. Returns false if the
// cgroup is gone.
bool identify_job(Workload& slot, const std::string& mount) {
  slot.owner.clear();  // In a pod, it would pass one job's baseline to the next.
  struct stat folder{};
  if (stat((mount + original_bytes(slot.path)).c_str(), &folder) != 0) return false;
  slot.container_id = std::to_string(folder.st_ino);
  return true;
}

}  // namespace

WorkloadResolver::WorkloadResolver(const CgroupSettings& settings, Paths paths,
                                   ReadContainerName read_name, ListLogFolder list_logs)
    : paths_(std::move(paths)), read_name_(std::move(read_name)), list_logs_(std::move(list_logs)) {
  if (!read_name_) read_name_ = std::bind_front(read_container_name, paths_);
  if (!list_logs_) list_logs_ = std::bind_front(list_log_folder, paths_);
  reconfigure(settings);
  find_mount({});
}

bool WorkloadResolver::find_mount(Time now) {
  if (tree_ || now < next_mount_search_) return false;
  next_mount_search_ = now + kMountSearchInterval;
  const auto mount = find_cgroup2(paths_);
  auto tree = mount.and_then(CgroupTree::open);
  mount_problem_ = tree ? partial_view(*mount) : tree.error();
  if (!tree) return false;
  mount_ = *mount;
  tree_ = std::move(*tree);
  return true;
}

void WorkloadResolver::look_at_version_1(Time now) {
  if (!tree_ || now < next_version_1_search_) return;
  next_version_1_search_ = now + kVersion1SearchInterval;
  version_1_problem_ = unseen_in_version_1(paths_, mount_);
}

void WorkloadResolver::reconfigure(const CgroupSettings& settings) {
  layouts_.emplace(settings);
  filters_.emplace(settings);
  wants_container_names_ = settings.container_names;
  for (auto& [path, named] : named_) {
    named.complete = false;
    named.filled.reset();
  }
  pods_read_.reset();
  recent_.clear();
}

void WorkloadResolver::forget_unused(Time now) {
  if (now - swept_ < kRememberNames / 2) return;
  swept_ = now;
  recent_ = std::vector<Recent>();
  std::erase_if(named_,
                [&](const auto& entry) { return now - entry.second.used > kRememberNames; });
  named_.rehash(0);
}

std::vector<WorkloadPtr> WorkloadResolver::resolve(std::span<const CgroupTrail> cgroups, Time now) {
  forget_unused(now);
  std::vector<WorkloadPtr> workloads(cgroups.size(), other_workload());
  if (!tree_) return workloads;
  std::vector<CgroupTrail> uncached;
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < cgroups.size(); ++i) {
    const auto recent = std::ranges::lower_bound(recent_, cgroups[i].id, {}, &Recent::id);
    if (recent != recent_.end() && recent->id == cgroups[i].id) {
      workloads[i] = recent->workload;
    } else {
      uncached.push_back(cgroups[i]);
      positions.push_back(i);
    }
  }
  const auto paths = tree_->find(uncached, now);
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (paths[i] == nullptr) continue;
    Named& named = look_up(*paths[i], now);
    const bool found = tree_->has_found(uncached[i]);
    if (found && named.note_id(uncached[i].id) && named.workload->runtime == kHtCondor) {
      fill(named, *paths[i], now);
    }
    workloads[positions[i]] = named.workload;
    if (found && named.complete) recent_.push_back({uncached[i].id, named.workload});
  }
  if (!uncached.empty()) std::ranges::sort(recent_, {}, &Recent::id);
  return workloads;
}

// The kernel's ids only grow. The last events of the old cgroup can come after the new one's first.
bool WorkloadResolver::Named::note_id(std::uint64_t seen) {
  const bool is_new = id != 0 && seen > id;
  if (is_new) restarted = unix_time();
  id = std::max(id, seen);
  return is_new;
}

std::map<std::string, UnixSeconds> WorkloadResolver::restarts() const {
  std::map<std::string, UnixSeconds> times;
  for (const auto& [path, named] : named_) {
    if (named.restarted && named.workload->path == printable(path)) {
      times.emplace(named.workload->path, *named.restarted);
    }
  }
  return times;
}

WorkloadPtr WorkloadResolver::name(const std::string& path, Time now) {
  forget_unused(now);
  return look_up(path, now).workload;
}

WorkloadResolver::Named& WorkloadResolver::look_up(const std::string& path, Time now) {
  Named& named = named_.try_emplace(path, Named{.first_seen = now}).first->second;
  if (!named.complete && named.filled != now) fill(named, path, now);
  named.used = now;
  return named;
}

void WorkloadResolver::fill(Named& named, const std::string& path, Time now) {
  named.complete = true;
  named.withheld = false;
  named.filled = now;
  Identity identity = layouts_->identify(path);
  Workload& workload = identity.workload;
  const bool is_excluded = name_and_exclude(identity, named, now);
  if (workload.runtime == kHtCondor) named.complete &= identify_job(workload, mount_);
  filters_->apply(workload);
  workload.excluded |= is_excluded;
  // Exclusion is a privacy setting, so it also holds for the labels that a rule has replaced.
  if (identity.by_rule) {
    Identity original = layouts_->identify_without_rules(path);
    workload.excluded |= name_and_exclude(original, named, now);
  }
  named.workload = std::make_shared<const Workload>(std::move(workload));
}

// Adds the names, and tells whether cgroups.exclude selects them. While a name is missing, it is
// taken to select any that the workload might have.
bool WorkloadResolver::name_and_exclude(Identity& identity, Named& named, Time now) {
  const Names names = add_names(identity, named, now);
  named.complete &= names != Names::awaited;
  const Workload& workload = identity.workload;
  const bool is_pod = !identity.pod_uid.empty() || workload.runtime == kKata;
  if (filters_->excludes(workload)) return true;
  const bool withheld = names != Names::final && filters_->may_exclude_later(workload, is_pod);
  named.withheld |= withheld;
  return withheld;
}

// By default, Kata runs a pod's virtual machine outside the pod's cgroup. The pod has an idle
// cgroup with the same id.
void WorkloadResolver::place_in_pod(Identity& identity, Time now) {
  if (identity.workload.runtime != kKata || !identity.pod_uid.empty() || mount_.empty()) return;
  if (now >= next_sandbox_search_) {
    next_sandbox_search_ = now + kSandboxSearchInterval;
    pods_of_containers_ = pods_of_containers(mount_);
  }
  const auto pod = pods_of_containers_.find(identity.workload.container_id);
  if (pod != pods_of_containers_.end()) identity.pod_uid = pod->second;
}

void WorkloadResolver::add_pod_names(Identity& identity, Time now) {
  if (std::exchange(pods_read_, now) != now) pods_.read(list_logs_);
  pods_.complete(identity);
  // Workloads of one owner share a baseline, which the parts of a container must not.
  if (!identity.workload.subgroup.empty()) identity.workload.owner.clear();
}

// The wait for a name has no limit while the failure is one that passes.
WorkloadResolver::Names WorkloadResolver::add_names(Identity& identity, Named& named, Time now) {
  Workload& workload = identity.workload;
  const bool may_wait = now - named.first_seen < kWaitForNames;
  place_in_pod(identity, now);
  if (identity.pod_uid.empty()) {
    if (workload.runtime == kKata) return may_wait ? Names::awaited : Names::final;
    return add_container_name(workload, named, may_wait, now);
  }
  add_pod_names(identity, now);
  // The containers of a Kata pod are inside its virtual machine.
  if (!(workload.runtime == kKata ? workload.pod : workload.container).empty()) return Names::final;
  const std::optional<Error>& problem = pods_.problem();
  if (may_wait || (problem && is_transient(problem->code))) return Names::awaited;
  return problem ? Names::unreadable : Names::final;
}

WorkloadResolver::Names WorkloadResolver::add_container_name(Workload& workload, Named& named,
                                                             bool may_wait, Time now) {
  const auto runtime = runtime_with_names(workload.runtime);
  if (!wants_container_names_ || !runtime) return Names::final;
  std::string& last_read = named.container_names[workload.container_id];
  workload.container = last_read;
  if (std::exchange(names_read_at_, now) != now) names_read_ = 0;
  if (++names_read_ > max_names_per_tick_) return Names::awaited;
  const auto name = read_name_(*runtime, workload.container_id);
  if (name) {
    workload.container = last_read = printable(*name);
    name_problems_.erase(*runtime);
    return Names::final;
  }
  const int code = name.error().code;
  // A host that runs Podman only without root does not have the default folder.
  const bool rootless =
      code == ENOENT && *runtime == ContainerRuntime::podman && paths_.podman == Paths{}.podman;
  if (code == ESRCH || rootless) return Names::final;
  name_problems_[*runtime] = container_name_problem(paths_, *runtime, code);
  return may_wait || is_transient(code) ? Names::awaited : Names::unreadable;
}

WorkloadPtr WorkloadResolver::revise(const WorkloadPtr& old) {
  if (old->found_at.empty()) return old;
  const std::string path = original_bytes(old->found_at);
  Identity identity = layouts_->identify(path);
  Workload& workload = identity.workload;
  // The names of a pod or container that has ended cannot be read again, so they are kept.
  if (workload.path == old->path) workload = *old;
  filters_->apply(workload);
  if (identity.by_rule) {
    Identity original = layouts_->identify_without_rules(path);
    place_in_pod(original, swept_);
    if (!original.pod_uid.empty()) {
      add_pod_names(original, swept_);
    } else if (const auto known = named_.find(path); known != named_.end()) {
      const auto name = known->second.container_names.find(original.workload.container_id);
      if (name != known->second.container_names.end()) original.workload.container = name->second;
    }
    workload.excluded |= filters_->excludes(original.workload);
  }
  return std::make_shared<const Workload>(std::move(workload));
}

std::vector<Error> WorkloadResolver::problems() const {
  std::vector<Error> found;
  if (mount_problem_) found.push_back(*mount_problem_);
  if (version_1_problem_) found.push_back(*version_1_problem_);
  if (tree_ && tree_->problem()) found.push_back(*tree_->problem());
  if (pods_.problem()) found.push_back(*pods_.problem());
  for (const auto& [runtime, problem] : name_problems_) found.push_back(problem);
  const auto is_withheld = [](const auto& entry) { return entry.second.withheld; };
  if (has_name_problem() && std::ranges::any_of(named_, is_withheld)) {
    found.push_back(
        {"workloads whose names cannot be read count as `other`, because "
         "cgroups.exclude selects by those names"});
  }
  return found;
}

}  // namespace llc
