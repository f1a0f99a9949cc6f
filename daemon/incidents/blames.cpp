#include "incidents/blames.h"

#include <algorithm>
#include <ranges>

#include "incidents/family.h"

namespace llc {
namespace {

// A chain of short jobs has a new suspect every few seconds.
constexpr std::size_t kMaxBlames = 8;

}  // namespace

bool Blames::Blame::is_like(const Blame& other) const {
  if (!suspect || !other.suspect) return cause == other.cause;
  return is_same_job(*suspect->workload, *other.suspect->workload);
}

// Every suspect counts, because the first may be cleared when it stops and the slowdown goes on.
void Blames::add(const Incident& incident, double lost, double judged_loss) {
  if (incident.suspects.empty()) add({incident.cause, std::nullopt, lost}, judged_loss);
  for (const Suspect& suspect : std::views::reverse(incident.suspects)) {
    const double share = suspect.score / incident.suspects.front().score;
    add({incident.cause, suspect, share * lost}, share * judged_loss);
  }
}

void Blames::add(Blame blame, double judged_loss) {
  const auto same = std::ranges::find_if(all_, std::bind_front(&Blame::is_like, blame));
  if (same != all_.end()) {
    blame.lost += same->lost;
    all_.erase(same);
  } else if (all_.size() >= kMaxBlames) {
    all_.erase(std::ranges::min_element(all_, {}, &Blame::lost));
  }
  blame.lost = std::max(blame.lost, judged_loss);
  all_.insert(all_.begin(), std::move(blame));
}

void Blames::settle(Incident& ended) const {
  const auto dearest = std::ranges::max_element(all_, {}, &Blame::lost);
  if (dearest == all_.begin()) return;
  ended.cause = dearest->cause;
  ended.suspects.clear();
  if (const auto& suspect = dearest->suspect) ended.suspects.push_back(*suspect);
  // The plot has followed the latest suspect.
  Plot plot = *ended.plot;
  plot.forget_suspect();
  ended.plot = std::make_shared<const Plot>(std::move(plot));
}

// Its loss stays, because the next must not take the blame.
void Blames::forget_neighbours_if(const std::function<bool(const WorkloadPtr&)>& is_outdated) {
  for (Blame& blame : all_) {
    if (blame.suspect && is_outdated(blame.suspect->workload)) blame = {.lost = blame.lost};
  }
}

}  // namespace llc
