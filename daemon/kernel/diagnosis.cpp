#include "kernel/diagnosis.h"

#include <algorithm>

namespace llc {

std::optional<Error> silent_counters(std::span<const Event> events, Counts counted) {
  for (const auto& [event, count] :
       {std::pair(kReferences, counted.references), {kMisses, counted.misses}}) {
    if (count > 0 || events[event].level == Level::stand_in) continue;
    return Error{events[event].spec + " opens, but has counted nothing",
                 "A hypervisor may be hiding it; choose another instance type, or another event"};
  }
  return std::nullopt;
}

std::vector<Error> problems_in(const Tick& tick) {
  std::vector<Error> found;
  const auto report = [&](auto affects, const char* message, const char* remedy) {
    const auto on_cpu = [&](const CpuTick& cpu) {
      return affects(cpu.events[kReferences]) || affects(cpu.events[kMisses]);
    };
    if (std::ranges::any_of(tick.cpus, on_cpu)) found.push_back({message, remedy});
  };
  report([](const EventTick& event) { return event.throttled; },
         "the kernel is throttling the samplers, and events are lost meanwhile",
         "Use the automatic period or count mode, or raise kernel.perf_event_max_sample_rate");
  report([](const EventTick& event) { return event.running.count() == 0; },
         "references and misses are starved of hardware counters",
         "Stop the other program that holds the counters");
  report([](const EventTick& event) { return event.table_full > 0; },
         "the kernel's table was full, so some events are charged to nobody",
         "Shorten the interval, or take fewer samples");
  return found;
}

}  // namespace llc
