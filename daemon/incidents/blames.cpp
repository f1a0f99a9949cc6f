#include "incidents/blames.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "incidents/family.h"
#include "incidents/prices.h"

namespace llc {
namespace {

// A chain of short jobs has a new suspect every few seconds.
constexpr std::size_t kMaxPeriods = 8;

bool is_same_suspect(const Suspect& one, const Suspect& another) {
  return is_same_job(*one.workload, *another.workload);
}

}  // namespace

// Unlike the loss in a second, this does not change with the victim's load.
double Blames::Period::price_rise() const {
  const double usual = clear_excess.whole - clear_excess.lost;
  return usual > 0 ? clear_excess.lost / usual : 0;
}

bool Blames::Period::blames_as(const Period& other) const {
  if (suspects.empty() || other.suspects.empty()) return cause == other.cause;
  return is_same_suspect(suspects.front(), other.suspects.front());
}

bool Blames::Period::has_suspect(const Suspect& suspect) const {
  return std::ranges::any_of(suspects, std::bind_front(is_same_suspect, suspect));
}

void Blames::add(const Incident& incident, const Excess& step, double clear_seconds,
                 double judged_loss) {
  auto period = std::ranges::find_if(periods_, [&](const Period& one) {
    return one.cause == incident.cause &&
           std::ranges::equal(one.suspects, incident.suspects, is_same_suspect);
  });
  if (period == periods_.end()) {
    Period next{incident.cause, incident.suspects};
    // A suspect or a cause becomes known only some time after its harm has begun.
    if (std::ranges::none_of(periods_, std::bind_front(&Period::blames_as, next))) {
      next.lost = std::max(judged_loss - step.lost, 0.0);
    }
    if (periods_.size() >= kMaxPeriods) {
      periods_.erase(std::ranges::min_element(periods_, {}, &Period::lost));
    }
    period = periods_.insert(periods_.end(), std::move(next));
  }
  period->suspects = incident.suspects;
  period->lost += step.lost;
  if (clear_seconds > 0) period->clear_excess += step;
  period->clear_seconds += clear_seconds;
  std::rotate(periods_.begin(), period, std::next(period));
}

void Blames::acquit(Incident& incident, std::span<const Suspect> harmless) {
  if (harmless.empty()) return;
  const auto is_harmless = [&](const Suspect& one) {
    return std::ranges::any_of(harmless, std::bind_front(is_same_suspect, one));
  };
  for (Period& period : periods_) {
    if (!std::ranges::all_of(period.suspects, is_harmless))
      std::erase_if(period.suspects, is_harmless);
  }
  // Only settle() replaces the first suspect, because the plot has followed it.
  if (!is_harmless(incident.suspects.front())) std::erase_if(incident.suspects, is_harmless);
}

// Finds the time that shows best what the other suspects do by themselves, if there is one.
const Blames::Period* Blames::without_first_suspect(const Period& period) const {
  const Period* found = nullptr;
  for (const Period& other : periods_) {
    if (other.clear_seconds < kBlipSeconds || other.price_rise() <= 0) continue;
    const bool has_only_the_others =
        !other.suspects.empty() && other.suspects.size() < period.suspects.size() &&
        std::ranges::all_of(other.suspects, std::bind_front(&Period::has_suspect, &period)) &&
        !other.has_suspect(period.suspects.front());
    if (has_only_the_others && (!found || other.clear_seconds > found->clear_seconds))
      found = &other;
  }
  return found;
}

// A period's loss is its first suspect's, except for the share that the others cause without it.
// So a large neighbour that came or went without changing the cost gets none.
double Blames::share_due_to(const Period& blamed, const Period& period) const {
  const double own = period.blames_as(blamed) ? 1 : 0;
  const Period* others = without_first_suspect(period);
  if (others == nullptr || period.price_rise() <= 0) return own;
  const double others_share = std::min(others->price_rise() / period.price_rise(), 1.0);
  return (1 - others_share) * own + others_share * share_due_to(blamed, *others);
}

double Blames::loss_due_to(const Period& blamed) const {
  double loss = 0;
  for (const Period& period : periods_) loss += share_due_to(blamed, period) * period.lost;
  return loss;
}

void Blames::settle(Incident& ended) const {
  const auto dearest = std::ranges::max_element(periods_, {}, [&](const Period& period) {
    return std::pair(loss_due_to(period), period.lost);
  });
  if (dearest == periods_.end() || dearest->blames_as({ended.cause, ended.suspects})) return;
  ended.cause = dearest->cause;
  ended.suspects = dearest->suspects;
  // The top missers are those of the last minute, and the plot has followed the latest suspect.
  ended.top_missers.clear();
  Plot plot = *ended.plot;
  plot.forget_suspect();
  ended.plot = std::make_shared<const Plot>(std::move(plot));
}

// A first suspect's loss stays, because the next must not take the blame.
void Blames::forget_neighbours_if(const std::function<bool(const WorkloadPtr&)>& is_outdated) {
  for (Period& period : periods_) {
    Incident judged{.cause = period.cause, .suspects = std::move(period.suspects)};
    judged.forget_neighbours_if(is_outdated);
    period.cause = judged.cause;
    period.suspects = std::move(judged.suspects);
  }
}

}  // namespace llc
