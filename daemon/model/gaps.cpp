#include "model/gaps.h"

#include <algorithm>

namespace llc {
namespace {

// Tasks that take turns like clockwork fall into step with a period that divides their cycle, and
// then one task gets the samples of all. Below this period that is too likely to ignore. Only
// stand-in events are ever sampled that finely.
constexpr std::uint64_t kMinUnbiasedPeriod = 11;

double in_doubt(const EventTick& event) {
  const bool may_be_in_step = event.period < kMinUnbiasedPeriod;
  const double misplaced =
      may_be_in_step ? static_cast<double>(event.count) * event.sample_error() : 0;
  return static_cast<double>(event.period_change) + misplaced;
}

// Even at period 1, a change of method drops events that may have been any task's.
double max_sample_error(const EventTick& event) {
  return std::max(event.sample_error(), std::min(static_cast<double>(event.period_change), 1.0));
}

}  // namespace

bool Gaps::any_throttled() const {
  return std::ranges::any_of(cpus, [](const auto& entry) { return entry.second.throttled; });
}

Gaps gaps_in(const Tick& tick) {
  Gaps gaps{.unmeasured_cpu = tick.lacks_a_cpu || tick.cpus.empty() || tick.flush_error != 0};
  for (const CpuTick& cpu : tick.cpus) {
    const EventTick& references = cpu.events[kReferences];
    const EventTick& misses = cpu.events[kMisses];
    const auto scaled = [&](auto of_event) {
      return Counts{static_cast<double>(of_event(references)) * cpu.scale(kReferences),
                    static_cast<double>(of_event(misses)) * cpu.scale(kMisses)};
    };
    const Gaps::OnCpu on_cpu{.throttled = references.throttled || misses.throttled,
                             .sampled = references.period > 0,
                             .in_doubt = scaled(in_doubt)};
    if (on_cpu.throttled || on_cpu.sampled) gaps.cpus.emplace(cpu.cpu, on_cpu);
    gaps.unmeasured_cpu |= references.starved() || misses.starved();
    gaps.sampled_unknown_tasks |= on_cpu.sampled && !tick.lists_every_task;
    gaps.max_sample_errors.raise_to(scaled(max_sample_error));
    gaps.in_doubt += scaled([](const EventTick& event) { return event.table_full; });
    // Any task may have run just while these counters stood still, so no ratio is known to be
    // exact.
    if (on_cpu.throttled || references.running < references.enabled) gaps.in_doubt.raise_to({1, 1});
  }
  return gaps;
}

}  // namespace llc
