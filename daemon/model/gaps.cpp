#include "model/gaps.h"

#include <algorithm>

namespace llc {
namespace {

// Tasks that take turns like clockwork fall into step with a period that divides their cycle, and
// then one task gets the samples of all. Below this period that is too likely to ignore. Only
// stand-in events are ever sampled that finely.
constexpr std::uint64_t kMinPeriodOutOfStep = 11;

double in_doubt(const EventTick& event) {
  const bool may_be_in_step = event.period < kMinPeriodOutOfStep;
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
  Gaps gaps{.unmeasured_cpu = tick.lacks_a_cpu || tick.cpus.empty()};
  for (const CpuTick& cpu : tick.cpus) {
    const EventTick& references = cpu.events[kReferences];
    const EventTick& misses = cpu.events[kMisses];
    const auto scaled = [&](auto of_event) {
      return Counts{static_cast<double>(of_event(references)) * cpu.scale(kReferences),
                    static_cast<double>(of_event(misses)) * cpu.scale(kMisses)};
    };
    gaps.unmeasured_cpu |= references.starved() || misses.starved();
    gaps.table_full += scaled([](const EventTick& event) { return event.table_full; });
    gaps.max_sample_errors.raise_to(scaled(max_sample_error));

    const Gaps::OnCpu on_cpu{references.throttled || misses.throttled, scaled(in_doubt)};
    if (on_cpu.throttled || on_cpu.in_doubt.references > 0 || on_cpu.in_doubt.misses > 0) {
      gaps.cpus.emplace(cpu.cpu, on_cpu);
    }
  }
  return gaps;
}

}  // namespace llc
