#include "workloads/resolver.h"

#include <re2/re2.h>

#include <algorithm>
#include <deque>

#include "workloads/identity.h"

namespace llc {
namespace {

constexpr Duration kRememberNames = std::chrono::seconds(30);
// The kubelet links a container's log after starting it, and a pod's sandbox never gets a link.
// So the resolver keeps looking for a container's name, but only for this long.
constexpr Duration kWaitForPodNames = std::chrono::minutes(1);

}  // namespace

struct Patterns {
  std::deque<RE2> all;

  explicit Patterns(const std::vector<std::string>& texts) : all(texts.begin(), texts.end()) {}

  bool match(const std::string& path) const {
    return std::ranges::any_of(all, [&](const RE2& one) { return RE2::PartialMatch(path, one); });
  }
};

struct WorkloadResolver::Filters {
  Patterns include;
  Patterns exclude;
  Patterns keep;

  explicit Filters(const CgroupSettings& settings)
      : include(settings.include), exclude(settings.exclude), keep(settings.keep) {}
};

WorkloadResolver::WorkloadResolver(const CgroupSettings& settings, Paths paths)
    : paths_(std::move(paths)) {
  reconfigure(settings);
  const auto mount = find_cgroup2(paths_);
  mount_problem_ = mount ? partial_view(*mount) : mount.error();
  if (!mount) return;
  mount_ = *mount;
  tree_.emplace(mount_);
}

WorkloadResolver::~WorkloadResolver() = default;

void WorkloadResolver::reconfigure(const CgroupSettings& settings) {
  depth_ = settings.depth;
  filters_ = std::make_unique<Filters>(settings);
  named_.clear();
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
    const Named& named = look_up(*paths[i], now);
    workloads[positions[i]] = named.workload;
    if (named.complete && tree_->has_found(uncached[i])) {
      recent_.push_back({uncached[i].id, named.workload});
    }
  }
  if (!uncached.empty()) std::ranges::sort(recent_, {}, &Recent::id);
  return workloads;
}

WorkloadPtr WorkloadResolver::name(const std::string& path, Time now) {
  forget_unused(now);
  return look_up(path, now).workload;
}

const WorkloadResolver::Named& WorkloadResolver::look_up(const std::string& path, Time now) {
  Named& named = named_.try_emplace(path, Named{.first_seen = now}).first->second;
  const bool tried_in_this_tick = named.workload && named.used == now;
  if (!named.complete && !tried_in_this_tick) fill(named, path, now);
  named.used = now;
  return named;
}

void WorkloadResolver::fill(Named& named, const std::string& path, Time now) {
  Identity identity = identify(path, depth_);
  Workload& workload = identity.workload;
  named.complete = true;
  if (!identity.pod_uid.empty()) {
    if (!pods_ || pods_read_ != now) pods_.emplace(paths_);
    pods_read_ = now;
    pods_->complete(identity);
    named.complete = !workload.container.empty() || now - named.first_seen >= kWaitForPodNames;
  }
  const bool included = filters_->include.all.empty() || filters_->include.match(workload.path);
  workload.excluded = !included || filters_->exclude.match(workload.path);
  workload.keep = filters_->keep.match(workload.path);
  named.workload = std::make_shared<const Workload>(std::move(workload));
}

std::vector<Error> WorkloadResolver::problems() const {
  std::vector<Error> found;
  if (mount_problem_) found.push_back(*mount_problem_);
  if (tree_ && tree_->problem()) found.push_back(*tree_->problem());
  if (pods_ && pods_->problem()) found.push_back(*pods_->problem());
  return found;
}

}  // namespace llc
