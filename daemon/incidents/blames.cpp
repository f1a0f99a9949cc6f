#include "incidents/blames.h"

#include <algorithm>

#include "incidents/family.h"

namespace llc {
namespace {

// A chain of short jobs has a new suspect every few seconds.
constexpr std::size_t kMaxBlames = 4;

bool is_same_blame(const Incident& one, const Incident& another) {
  if (one.suspects.empty() || another.suspects.empty()) return one.cause == another.cause;
  return is_same_job(*one.suspects.front().workload, *another.suspects.front().workload);
}

}  // namespace

void Blames::add(const Incident& incident, double lost, double judged_loss) {
  const auto same = std::ranges::find_if(
      all_, [&](const Share& share) { return is_same_blame(share.judged, incident); });
  if (same != all_.end()) {
    lost += same->lost;
    all_.erase(same);
  } else if (all_.size() >= kMaxBlames) {
    all_.erase(std::ranges::min_element(all_, {}, &Share::lost));
  }
  all_.insert(all_.begin(), {incident, std::max(lost, judged_loss)});
}

void Blames::settle(Incident& ended) const {
  const auto dearest = std::ranges::max_element(all_, {}, &Share::lost);
  if (dearest == all_.begin()) return;
  ended.cause = dearest->judged.cause;
  ended.suspects = dearest->judged.suspects;
  ended.top_missers = dearest->judged.top_missers;
  // The plot has followed the latest suspect.
  Plot plot = *ended.plot;
  plot.forget_suspect();
  ended.plot = std::make_shared<const Plot>(std::move(plot));
}

void Blames::forget_neighbours_if(const std::function<bool(const WorkloadPtr&)>& is_outdated) {
  for (Share& share : all_) share.judged.forget_neighbours_if(is_outdated);
}

}  // namespace llc
