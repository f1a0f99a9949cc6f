#include "collector/resets.h"

namespace llc {
namespace {

// No event comes this often. A cleared register of 48 bits reads as a gain of up to 1.4e14.
constexpr double kImpossibleRate = 1e12;

bool has_jumped(const EventTick& event) {
  return static_cast<double>(event.count) > kImpossibleRate * (to_seconds(event.enabled) + 1);
}

// Reading a CPU's counters runs the kernel there, so such an event gains something in every tick.
bool never_rests(const Event& event) {
  return event.is_hardware() && !event.variants.front().encoding.exclude_kernel &&
         !event.variants.front().encoding.exclude_host &&
         (event.counts_every_cycle || is_last_level(event.level));
}

}  // namespace

// A sampling counter starts only a period below zero, and on some virtual PMUs every counter starts
// within 2³¹ of it. Those hardly jump, and only stand still.
bool ResetDetector::finds_reset(CpuTick& cpu, std::span<const Event> events) {
  bool jumped = false;
  bool silent = false;
  bool counted = false;
  bool stopped = false;
  for (std::size_t i = 0; i < events.size(); ++i) {
    EventTick& event = cpu.events[i];
    jumped |= has_jumped(event) || event.fell;
    if (!trusts_silence_ || !never_rests(events[i]) || !event.reliable()) continue;
    if (event.is_moving == true) moving_.emplace(cpu.cpu, i);
    if (event.is_moving == false) {
      stopped |= moving_.erase({cpu.cpu, i}) > 0;
      event.displaced = true;
    }
    const bool stands_still = event.count == 0 && !event.left_alone;
    if (stands_still && events[i].counts_every_cycle) event.displaced = true;
    if (events[i].free_running) continue;
    counted |= event.count > 0;
    silent |= stands_still && (event.period > 1 || events[i].counts_every_cycle);
  }
  if (counted) counting_.insert(cpu.cpu);
  const bool fell_silent = silent && !counted && counting_.contains(cpu.cpu);
  if (!jumped && !stopped && !fell_silent) return false;
  counting_.erase(cpu.cpu);
  return true;
}

}  // namespace llc
