#include "incidents/baseline.h"

#include <algorithm>
#include <cmath>

namespace llc {
namespace {

// A phase is known once it has done this many seconds' worth of the work that is to be priced. The
// price of a trickle says little about that of a flood.
constexpr double kMinKnownSeconds = 10;

// After this long in one phase alone, a neighbour is likelier than a phase that was never seen, if
// the references have no more than doubled.
constexpr double kSettledSeconds = 300;
constexpr int kMaxShift = 4;

// Returns how many times `calm` holds the instructions, or else the references, of `work`.
double times_seen(const Work& calm, const Work& work) {
  if (calm.seconds == 0) return 0;
  return calm.cycles > 0 ? calm.instructions / work.instructions
                         : calm.references / work.references;
}

bool is_known(const Work& calm, const Work& work) {
  return times_seen(calm, work) * work.seconds >= kMinKnownSeconds;
}

Work at_price_of(const Work& calm, const Work& work) {
  Work same;
  if (const double times = times_seen(calm, work); times > 0) same.add(calm, 1 / times);
  return same;
}

}  // namespace

Baseline::Phase Baseline::phase_of(double references, double instructions) {
  if (instructions <= 0) return 0;
  const double steps = std::round(std::log(instructions / references) / kPhaseWidth);
  return static_cast<Phase>(std::clamp<double>(steps, 0, kPhases - 1));
}

std::optional<Work> Baseline::usual(const Work& work, Phase phase) const {
  const Work own = at_price_of(phases_[phase], work);
  if (is_known(phases_[phase], work)) return own;

  // A phase's borders are arbitrary. But if it has shown itself dearer than the next, believe it.
  if (const Work around = sum_of(phase - 1, phase + 1); is_known(around, work)) {
    const Work borrowed = at_price_of(around, work);
    return own.cycles > borrowed.cycles ? own : borrowed;
  }

  // An inclusive cache takes an evicted line out of the inner caches too. So a neighbour can add
  // references after all, but each of them is a miss.
  const Work calmer = sum_of(phase, phase + kMaxShift);
  const bool is_settled =
      calmer.seconds >= std::max(kSettledSeconds, 0.99 * sum_of(0, kPhases).seconds);
  if (!is_settled || !is_known(calmer, work)) return std::nullopt;
  const Work same = at_price_of(calmer, work);
  if (work.references - same.references > work.misses - same.misses) return std::nullopt;
  return same;
}

Work Baseline::sum_of(int first, int last) const {
  Work sum;
  for (int phase = std::max(first, 0); phase <= std::min(last, kPhases - 1); ++phase) {
    sum.add(phases_[phase]);
  }
  return sum;
}

void Baseline::learn(const Work& work, Phase phase) {
  Work& calm = phases_[phase];
  calm.add(work);
  if (calm.seconds > kCalmMemorySeconds) calm.add(calm, kCalmMemorySeconds / calm.seconds - 1);
}

}  // namespace llc
