// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Sampling: each time a counter overflows, what it gained is charged to the current task.
#pragma once

#include "meter.h"
#include "table.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct perf_event {
  struct {
    __s64 value;
  } count;
};
struct bpf_perf_event_data_kern {
  struct perf_event* event;
};
#pragma clang attribute pop

// Returns the event's count, or a negative error. A free-running counter cannot overflow, so
// another counter of the same events has triggered its sample.
static __always_inline __s64 read_count(void* context, __u32 event) {
  if (settings.free_running >> event & 1) {
    return bpf_perf_event_read(&llc_counters, bpf_get_smp_processor_id() * settings.events + event);
  }
  // Every driver updates the count just before it reports an overflow, unless sampling is precise.
  // The kernel's helper would ask the PMU again, which takes as long as the rest of a sample.
  struct bpf_perf_event_data_kern* overflow = context;
  __s64 count;
  return BPF_CORE_READ_INTO(&count, overflow, event, count) ?: count;
}

// Returning 1 puts a record into the event's ring, which wakes the daemon.
static __always_inline int on_overflow(void* context, __u32 event) {
  struct llc_cpu* cpu = this_cpu();
  if (!cpu || LLC_SHARED(cpu->method) != LLC_SAMPLING) return 0;
  // Skipping a sample loses nothing, because the next one charges all that was gained.
  if (LLC_SHARED(cpu->running)) return 0;

  set_running(cpu, 1);
  const __s64 count = read_count(context, event);
  if (LLC_SHARED(cpu->method) != LLC_SAMPLING || count < 0) {
    set_running(cpu, 0);
    return 0;
  }
  struct llc_meter* meter = &cpu->meters[event];
  const __u64 gain = llc_take_sample(meter, count);
  if (gain && gain < LLC_IMPOSSIBLE_GAIN) {
    struct llc_tally* tallies = current_tallies(0);
    charge(cpu, tallies, event, gain);
    if (tallies) tallies[event].samples++;
  }
  const int wake = llc_should_wake(meter);
  set_running(cpu, 0);
  return wake;
}

// Before Linux 5.15 a program cannot tell which event called it, so each event has its own.
#define SAMPLER(event) \
  SEC("perf_event") int llc_sample_##event(void* context) { return on_overflow(context, event); }

// clang-format off
SAMPLER(0)  SAMPLER(1)  SAMPLER(2)  SAMPLER(3)  SAMPLER(4)
SAMPLER(5)  SAMPLER(6)  SAMPLER(7)  SAMPLER(8)  SAMPLER(9)
SAMPLER(10) SAMPLER(11) SAMPLER(12) SAMPLER(13) SAMPLER(14)
SAMPLER(15) SAMPLER(16) SAMPLER(17) SAMPLER(18) SAMPLER(19)
