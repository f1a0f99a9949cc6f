#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/duration.h"
#include "measure/workload.h"

namespace llc {

// Events are numbered in the order of their groups, and these two come first.
constexpr std::size_t kReferences = 0;
constexpr std::size_t kMisses = 1;

struct Counts {
  double references = 0;
  double misses = 0;

  void operator+=(const Counts& more) {
    references += more.references;
    misses += more.misses;
  }
  void raise_to(const Counts& floor) {
    references = std::max(references, floor.references);
    misses = std::max(misses, floor.misses);
  }
};

// What one counter did during a tick.
struct EventTick {
  std::uint64_t count = 0;
  Duration enabled{};
  Duration running{};  // less than `enabled` when the counter was shared
  std::uint64_t samples = 0;
  std::uint64_t period = 0;  // the longest that was in force; 0 if it was not sampled at all
  std::uint64_t throttles = 0;
  bool throttled = false;  // The kernel stopped this event, or another one of its group.
  bool displaced = false;  // Others had the counter while some tasks ran, so scaling would mislead.

  bool fell = false;        // Its total went down, which only a write to the register can cause.
  bool left_alone = false;  // Its CPU was idle, so the counter was not read at the tick's end.
  std::optional<bool> is_moving;  // Two reads at the tick's end differed. Few counters are tried.

  // These events were counted, but charged to no task.
  std::uint64_t table_full = 0;
  std::uint64_t period_change = 0;

  double running_ratio() const {
    return running.count() > 0 ? to_seconds(running) / to_seconds(enabled) : 0;
  }
  bool starved() const { return running.count() == 0; }
  // It ran, but for less than nearly all of the time. The kernel's own moves take a little.
  bool took_turns() const { return !starved() && running_ratio() < 0.995; }
  bool reliable() const { return !starved() && !throttled && !displaced; }

  // A sample is charged to one task, and this many of its events may have been another task's.
  double sample_error() const { return period > 0 ? static_cast<double>(period - 1) : 0; }

  // Corrects a count of these events for multiplexing. It is empty if the counter never ran.
  std::optional<double> scaled(std::uint64_t counted) const {
    if (running.count() == 0) return std::nullopt;
    return static_cast<double>(counted) / running_ratio();
  }
};

struct CpuTick {
  int cpu = 0;
  std::optional<int> cache_id;
  std::vector<EventTick> events;

  bool reliable() const { return events[kReferences].reliable() && events[kMisses].reliable(); }

  // Whether every task's events were counted, and none were sampled, scaled or lost.
  bool exact() const {
    const EventTick& references = events[kReferences];
    return reliable() && references.period == 0 && references.running == references.enabled &&
           references.period_change == 0 && references.table_full == 0 &&
           events[kMisses].table_full == 0;
  }

  // The references and misses as the counters read, without any correction.
  Counts counted() const {
    return {static_cast<double>(events[kReferences].count),
            static_cast<double>(events[kMisses].count)};
  }

  // The factor that corrects an event's count for multiplexing, or 0 if the count must be left out.
  // When references or misses are left out, so are the other events, to keep their ratios true.
  double scale(std::size_t event) const {
    const EventTick& own = events[event];
    if (!reliable() || !own.reliable()) return 0;
    return own.running == own.enabled ? 1 : 1 / own.running_ratio();
  }
};

// A CPU's tick with the scale of each event worked out, once for all of its tasks.
struct ScaledCpu {
  explicit ScaledCpu(const CpuTick& cpu) : tick(cpu), scales(cpu.events.size()) {
    for (std::size_t event = 0; event < scales.size(); ++event) {
      scales[event] = cpu.scale(event);
      const EventTick& own = cpu.events[event];
      has_no_error &= own.period == 0 && own.running == own.enabled;
    }
  }

  const CpuTick& tick;
  std::vector<double> scales;
  bool has_no_error = true;  // No event was sampled or multiplexed.
};

// A task's name, padded with zeros.
using Comm = std::array<char, 16>;

inline std::string_view comm_text(const Comm& comm) {
  return {comm.data(), strnlen(comm.data(), comm.size())};
}

// The id of a task that is outside the daemon's PID namespace.
constexpr std::uint32_t kNoPid = std::numeric_limits<std::uint32_t>::max();

// A process on one CPU and in one cgroup. A tick may list the same one more than once.
struct Task {
  std::uint32_t cpu_index = 0;     // into Tick::cpus
  std::uint32_t cgroup_index = 0;  // into Tick::cgroups
  std::uint32_t pid = 0;
  std::uint32_t tid = 0;  // only where threads are told apart
  Comm comm{};
};

struct Tally {
  std::uint64_t count = 0;
  std::uint64_t samples = 0;
};

// All that was counted between two drains.
struct Tick {
  Time end;
  Duration length{};
  UnixSeconds unix_end = 0;
  // Some ticks tell how long the CPUs have been busy, all together, since the last that did.
  std::optional<double> busy_seconds;
  std::size_t events = 0;
  std::vector<CpuTick> cpus;  // in ascending order
  bool lacks_a_cpu = false;   // A CPU is online and not measured, for all or part of the tick.
  // Each task that ran on a sampled or starved CPU is listed, even if nothing is charged to it.
  bool lists_every_task = false;
  bool exceeds_budget = false;  // CPUs count whatever that costs, because they cannot sample.
  int flush_error = 0;  // If this errno is set, tasks that kept their CPU have not been charged.
  std::uint64_t method_changes = 0;  // between counting and sampling, on all CPUs since the start
  std::vector<CgroupTrail> cgroups;
  std::vector<Task> tasks;
  std::vector<Tally> tallies;  // `events` for each task

  std::span<const Tally> tallies_of(std::size_t task) const {
    return std::span(tallies).subspan(task * events, events);
  }
};

}  // namespace llc
