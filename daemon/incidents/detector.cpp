#include "incidents/detector.h"

#include <algorithm>

namespace llc {
namespace {

// A step is about a second long. The slack is for ticks that come a little early.
constexpr double kMinStepSeconds = 0.95;
constexpr std::size_t kEndedKept = 100;

}  // namespace

void Detector::revise_workloads(const ReviseWorkload& /*revise*/) {}

std::vector<Incident> Detector::add(const Interval& interval) {
  if (step_.seconds == 0 && interval.seconds >= kMinStepSeconds) return judge(interval);
  step_ += interval;
  if (step_.seconds < kMinStepSeconds) return {};
  return judge(std::exchange(step_, {}));
}

std::vector<Incident> Detector::judge(const Interval& step) {
  const Crowd crowd(step);
  for (const Crowd::Member& member : crowd.members()) {
    const WorkloadPtr& workload = member.total.workload;
    if (workload->ignored || workload->path == kOther) continue;
    watches_.try_emplace(member.id, workload, member.total.has_cycles);
  }
  std::vector<Incident> ended;
  for (auto next = watches_.begin(); next != watches_.end();) {
    auto& [id, watch] = *next;
    if (auto incident = watch.add(crowd, crowd.find(id), settings_)) ended.push_back(*incident);
    next = step.end - watch.last_seen() > 600 ? watches_.erase(next) : std::next(next);
  }
  ended_.insert(ended_.begin(), ended.begin(), ended.end());
  if (ended_.size() > kEndedKept) ended_.resize(kEndedKept);
  return ended;
}

Findings Detector::findings() const {
  Findings findings{.ended = {ended_.begin(), ended_.end()}};
  for (const auto& [id, watch] : watches_) watch.report(findings);
  std::ranges::sort(findings.open, std::greater{}, &Incident::cost);
  return findings;
}

}  // namespace llc
