#include "model/ratio.h"

#include <algorithm>
#include <cmath>

namespace llc {
namespace {

constexpr double kZ95 = 1.96;

double square(double value) { return value * value; }

void add_estimate(Estimate& sum, const Estimate& more, double factor) {
  sum.count += more.count * factor;
  sum.variance += more.variance * factor;
  sum.grain += more.grain * factor;
}

// A task's share of a CPU's samples is binomial: it is exact at period 1, and the more certain the
// more the task has the CPU to itself. What a period change dropped was the task's in proportion.
Estimate estimate_event(const Tally& tally, const EventTick& event, double weight, double share,
                        double references) {
  const auto count = static_cast<double>(tally.count);
  const auto step = static_cast<double>(event.period - 1);
  const double alone = (static_cast<double>(tally.samples) - 1) /
                       static_cast<double>(std::max(event.samples, std::uint64_t{1}));
  const double variance = count * step * std::clamp(1 - alone, 0.0, 1.0) +
                          square(static_cast<double>(event.period_change) * share);
  return {count * weight, variance * square(weight), step * weight * references};
}

// With few samples or none, the variance alone is too small; a further z² samples mend that, as in
// Wilson's interval.
double error_squared(const Estimate& event, double references) {
  return std::max(event.variance, 0.0) + square(kZ95 * event.grain / references);
}

}  // namespace

void Sums::add(const Sums& more, double factor) {
  seconds += more.seconds * factor;
  add_estimate(references, more.references, factor);
  add_estimate(misses, more.misses, factor);
}

Sums estimate(const Tally& references, const Tally& misses, const CpuTick& cpu) {
  const auto count = static_cast<double>(references.count);
  const double share =
      count > 0 ? count / std::max(count, static_cast<double>(cpu.events[kReferences].count)) : 0;
  const double weighted = count * cpu.weight(kReferences);
  return {
      .references = estimate_event(references, cpu.events[kReferences], cpu.weight(kReferences),
                                   share, weighted),
      .misses = estimate_event(misses, cpu.events[kMisses], cpu.weight(kMisses), share, weighted)};
}

std::optional<double> hit_ratio(double references, double misses) {
  if (references <= 0) return std::nullopt;
  return std::clamp(1 - misses / references, 0.0, 1.0);
}

std::optional<HitRatio> hit_ratio(const Sums& sums) {
  const double references = sums.references.count;
  const auto value = hit_ratio(references, sums.misses.count);
  if (!value) return std::nullopt;
  const double spread =
      error_squared(sums.misses, references) +
      square(sums.misses.count / references) * error_squared(sums.references, references);
  return HitRatio{*value, std::min(kZ95 * std::sqrt(spread) / references, 1.0)};
}

}  // namespace llc
