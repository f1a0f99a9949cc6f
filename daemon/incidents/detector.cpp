#include "incidents/detector.h"

#include <algorithm>
#include <tuple>

namespace llc {
namespace {

// A step is about a second long. The slack is for ticks that come a little early.
constexpr double kMinStepSeconds = 0.95;
constexpr std::size_t kEndedKept = 100;
// This bounds the state file.
constexpr std::size_t kMaxWatchesInState = 2000;

}  // namespace

std::vector<Incident> Detector::add(const Interval& interval) {
  if (step_.seconds == 0 && interval.seconds >= kMinStepSeconds) return judge(interval);
  if (interval.end - step_.end > kBlipSeconds) step_ = {};
  step_ += interval;
  if (step_.seconds < kMinStepSeconds) return {};
  return judge(std::exchange(step_, {}));
}

std::vector<Incident> Detector::judge(const Interval& step) {
  const Crowd crowd(step);
  std::vector<Incident> ended;
  // Where one job after another has the same cgroup, each starts without a baseline.
  stop_watching_if(ended, [&](const Watch& watch) {
    if (watch.workload()->runtime.empty()) return false;
    const Crowd::Member* now = crowd.find(Crowd::id_of(*watch.workload()));
    return now != nullptr && now->total.workload->container_id != watch.workload()->container_id;
  });
  for (const auto& [id, member] : crowd.members()) {
    // Most of a host's workloads never use enough of a CPU to be judged, and need no watch.
    if (cpu_seconds_of(member.total) < settings_.min_cpu * step.seconds) continue;
    const Workload& workload = *member.total.workload;
    if (workload.ignored || workload.path == kOther) continue;
    Watch& watch = watches_.try_emplace(id, member.total).first->second;
    // A pod's names can become known a few steps after it started.
    if (!workload.pod.empty() && watch.needs_baseline()) pass_baseline_to(watch);
  }
  recent_misses_.add(crowd);
  for (auto& [id, watch] : watches_) {
    if (auto incident = watch.add(crowd, crowd.find(id), settings_)) ended.push_back(*incident);
    if (watch.is_open()) watch.plot_suspect(recent_misses_);
  }
  stop_watching_if(ended, [&](const Watch& watch) {
    return watch.workload()->ignored || !watch.is_worth_keeping(step.end);
  });
  owners_.forget_old(step.end);
  return remember(std::move(ended));
}

// Of the owner's pods, the one that was active last has the newest calm times.
void Detector::pass_baseline_to(Watch& pod) const {
  const Watch* best = nullptr;
  const auto rank = [](const Watch& one) {
    return std::tuple(one.last_active(), one.prices().calm_seconds(),
                      std::string_view(one.workload()->path));
  };
  const auto consider = [&](const Watch& earlier) {
    if (!may_inherit(pod, earlier)) return;
    if (best == nullptr || rank(earlier) > rank(*best)) best = &earlier;
  };
  std::ranges::for_each(owners_.watches(), consider);
  for (const auto& [id, watch] : watches_) consider(watch);
  if (best != nullptr) pod.inherit(*best);
}

std::vector<WorkloadPtr> Detector::victims() const {
  std::vector<WorkloadPtr> all;
  for (const auto& [id, watch] : watches_) {
    if (watch.is_open()) all.push_back(watch.workload());
  }
  return all;
}

void Detector::note_cpu_times(const Workload& victim, const std::optional<CpuTimes>& totals) {
  watches_.at(Crowd::id_of(victim)).note_cpu_times(totals);
}

std::vector<Incident> Detector::take_opened() {
  std::vector<Incident> opened;
  for (auto& [id, watch] : watches_) {
    if (!watch.is_open()) continue;
    if (auto incident = watch.take_news()) opened.push_back(std::move(*incident));
  }
  return opened;
}

DetectorState Detector::state() const {
  DetectorState state{.owners = owners_.watches(), .ended = ended()};
  for (const bool open : {true, false}) {
    for (const auto& [id, watch] : watches_) {
      const bool has_room = state.watches.size() < kMaxWatchesInState;
      if (has_room && watch.is_open() == open && watch.prices().has_learned()) {
        state.watches.push_back(watch);
      }
    }
  }
  return state;
}

void Detector::restore(DetectorState state, double seconds_away) {
  for (Watch& watch : state.watches) {
    watch.resume(seconds_away);
    watches_.emplace(Crowd::id_of(*watch.workload()), watch);
  }
  for (Watch& watch : state.owners) {
    watch.resume(seconds_away);
    owners_.remember(watch);
  }
  state.ended.resize(std::min(state.ended.size(), kEndedKept));
  ended_.assign(state.ended.begin(), state.ended.end());
}

std::vector<Incident> Detector::skip_to(double now) {
  std::vector<Incident> ended;
  for (auto& [id, watch] : watches_) {
    if (auto incident = watch.skip_to(now)) ended.push_back(*incident);
  }
  return remember(std::move(ended));
}

void Detector::stop_watching_if(std::vector<Incident>& ended,
                                const std::function<bool(const Watch&)>& is_over) {
  for (auto next = watches_.begin(); next != watches_.end();) {
    if (!is_over(next->second)) {
      ++next;
      continue;
    }
    if (auto incident = next->second.end_incident()) ended.push_back(*incident);
    owners_.remember(next->second);
    next = watches_.erase(next);
  }
}

std::vector<Incident> Detector::remember(std::vector<Incident> ended) {
  std::ranges::sort(ended, {},
                    [](const Incident& one) { return std::tie(one.end, one.workload->path); });
  for (const Incident& incident : ended) ended_.push_front(incident);
  if (ended_.size() > kEndedKept) ended_.resize(kEndedKept);
  return ended;
}

std::vector<Incident> Detector::revise_workloads(const ReviseWorkload& revise) {
  const auto is_excluded = [&](const WorkloadPtr& old) { return revise(old)->excluded; };
  const auto is_outdated = [&](const WorkloadPtr& old) {
    return is_excluded(old) || revise(old)->path != old->path;
  };
  std::vector<Incident> ended;
  stop_watching_if(ended, [&](const Watch& watch) {
    return is_outdated(watch.workload()) || revise(watch.workload())->ignored;
  });
  ended = remember(std::move(ended));
  for (auto& [id, watch] : watches_) watch.forget_neighbours_if(is_outdated);
  owners_.forget_if(is_outdated);
  const auto forget_excluded = [&](auto& incidents) {
    std::erase_if(incidents, [&](const Incident& one) { return is_excluded(one.workload); });
    for (Incident& one : incidents) one.forget_neighbours_if(is_excluded);
  };
  forget_excluded(ended_);
  forget_excluded(ended);
  return ended;
}

Findings Detector::findings() const {
  Findings findings{.ended = ended()};
  for (const auto& [id, watch] : watches_) watch.report(findings);
  std::ranges::sort(findings.open, std::greater{}, [](const Incident& one) {
    const double fall = one.usual_hit_ratio.value_or(0) - one.hit_ratio.value_or(HitRatio{}).value;
    return std::tuple(!one.recovered, one.recent_cost, fall, std::string_view(one.workload->path));
  });
  return findings;
}

}  // namespace llc
