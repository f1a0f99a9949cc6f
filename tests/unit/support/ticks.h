#pragma once

#include <algorithm>
#include <functional>
#include <map>

#include "model/model.h"

namespace llc {

struct Activity {
  std::uint32_t pid = 1;
  std::string name = "task";
  std::string cgroup = "/a";
  std::uint64_t references = 0;
  std::uint64_t misses = 0;
  int cpu = 0;
};

// Feeds a model exact ticks of a second each. CPUs 0 and 1 share cache 0, 2 and 3 cache 1, and so
// on.
class Ticker {
 public:
  explicit Ticker(ModelSettings settings = {}, int cpus = 1, HasExited has_exited = {})
      : model(std::move(settings), 2, {}, std::move(has_exited)), cpus_(cpus) {}

  // `spoil` may change the tick before the model sees it.
  void tick(const std::vector<Activity>& activities, const std::function<void(Tick&)>& spoil = {}) {
    constexpr Duration kSecond = std::chrono::seconds(1);
    Tick tick{.end = now_ + kSecond, .length = kSecond, .events = 2};
    for (int cpu = 0; cpu < cpus_; ++cpu) {
      tick.cpus.push_back(
          {cpu, cpu / 2, std::vector(2, EventTick{.enabled = kSecond, .running = kSecond})});
    }
    std::vector<WorkloadPtr> workloads;
    std::map<std::string, std::uint32_t> indexes;
    for (const Activity& activity : activities) {
      const auto [index, is_new] = indexes.try_emplace(activity.cgroup, indexes.size());
      if (is_new) {
        workloads.push_back(
            std::make_shared<const Workload>(Workload{.path = activity.cgroup,
                                                      .excluded = activity.cgroup == "/excluded",
                                                      .keep = activity.cgroup == "/kept"}));
      }
      Task& task = tick.tasks.emplace_back(
          Task{static_cast<std::uint32_t>(activity.cpu), index->second, activity.pid});
      activity.name.copy(task.comm.data(), task.comm.size() - 1);
      tick.tallies.insert(tick.tallies.end(), {{activity.references, 1}, {activity.misses, 1}});
      tick.cpus[activity.cpu].events[kReferences].count += activity.references;
      tick.cpus[activity.cpu].events[kMisses].count += activity.misses;
    }
    if (spoil) spoil(tick);
    now_ = tick.end;
    model.add(tick, workloads);
  }

  void idle(int seconds) {
    for (int i = 0; i < seconds; ++i) tick({});
  }

  std::optional<SeriesFigures> cgroup(const std::string& path) const {
    return first(model.figures().cgroups,
                 [&](const auto& series) { return series.workload->path == path; });
  }
  std::optional<SeriesFigures> process(const std::string& comm) const {
    return first(model.figures().processes,
                 [&](const auto& series) { return series.comm == comm; });
  }

  Model model;

 private:
  static std::optional<SeriesFigures> first(const std::vector<SeriesFigures>& all, auto wanted) {
    const auto found = std::ranges::find_if(all, wanted);
    return found == all.end() ? std::nullopt : std::optional(*found);
  }

  int cpus_;
  Time now_;
};

}  // namespace llc
