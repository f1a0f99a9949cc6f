// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The sample engine: at each overflow, what the counter gained is charged to the current task.

#include "table.h"

#define SAMPLES_BETWEEN_WAKES 200

// Returning 1 puts a record into the event's ring, which wakes the daemon to raise the period.
static __always_inline int on_overflow(void* context, __u32 event) {
  struct llc_cpu* cpu = this_cpu();
  struct bpf_perf_event_value value;
  if (!cpu || bpf_perf_prog_read_value(context, &value, sizeof value)) return 0;

  set_running(cpu, 1);
  struct llc_meter* meter = &cpu->meters[event];
  // What was left of the old period belongs to whoever ran then, not to this task.
  const __u64 restart_at = SHARED(meter->restart_at);
  if (restart_at > meter->last) {
    meter->period_change += restart_at - meter->last;
    meter->last = restart_at;
  }
  if (value.counter > meter->last) {
    charge(cpu, current_tallies(), event, value.counter - meter->last);
    meter->last = value.counter;
  }
  const int wake = ++meter->samples >= SHARED(meter->wake_at);
  if (wake) meter->wake_at = meter->samples + SAMPLES_BETWEEN_WAKES;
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
