// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Counting: at each context switch, what the counters gained is charged to the task that leaves.
#pragma once

#include "budget.h"
#include "meter.h"
#include "table.h"

// The counters, indexed by CPU × events + event.
struct {
  __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
  __uint(key_size, sizeof(__u32));
  __uint(value_size, sizeof(__u32));
} llc_counters SEC(".maps");

// A record here wakes the daemon, to start the samplers of a CPU that has stopped counting.
struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
} llc_over_budget SEC(".maps");

#define FOR_EACH_EVENT(event) \
  for (__u32 event = 0; event < LLC_MAX_EVENTS && event < settings.events; ++event)

// Reads this CPU's counters into its meters. A counter that cannot be read keeps its last reading.
static __always_inline void read_counts(struct llc_cpu* cpu) {
  const __u32 first = bpf_get_smp_processor_id() * settings.events;
  FOR_EACH_EVENT(event) {
    const __s64 count = bpf_perf_event_read(&llc_counters, first + event);
    if (count >= 0) cpu->meters[event].count = count;
  }
}

// Also reads the counters' times, so that the daemon need not interrupt this CPU to learn them.
static __always_inline void read_counts_and_times(struct llc_cpu* cpu) {
  if (!settings.read_times) return read_counts(cpu);
  const __u32 first = bpf_get_smp_processor_id() * settings.events;
  cpu->times_read_at = bpf_ktime_get_ns();
  FOR_EACH_EVENT(event) {
    struct bpf_perf_event_value value;
    if (bpf_perf_event_read_value(&llc_counters, first + event, &value, sizeof value)) continue;
    cpu->meters[event].count = value.counter;
    cpu->meters[event].enabled_ns = value.enabled;
    cpu->meters[event].stopped_ns = value.enabled - value.running;
  }
}

// Charges the current task with what the meters' readings have gained. As a global function it is
// verified once, and not again for each path that leads to it.
__noinline int charge_readings(void) {
  struct llc_cpu* cpu = this_cpu();
  if (!cpu) return 0;
  if (LLC_SHARED(cpu->method) == LLC_RESUMING) {
    // Nobody knows which tasks ran since the last sample.
    FOR_EACH_EVENT(event) {
      struct llc_meter* meter = &cpu->meters[event];
      llc_drop_pending(meter, meter->count);
      meter->count = meter->charged;  // A failed read may have left an older value there.
    }
    LLC_SHARED(cpu->method) = LLC_COUNTING;
    return 0;
  }
  __u64 any_gain = 0;
  FOR_EACH_EVENT(event) any_gain |= cpu->meters[event].count - cpu->meters[event].charged;
  if (!any_gain) return 0;
  struct llc_tally* tallies = current_tallies();
  FOR_EACH_EVENT(event) {
    struct llc_meter* meter = &cpu->meters[event];
    charge(cpu, tallies, event, meter->count - meter->charged);
    meter->charged = meter->count;
  }
  return 0;
}

static __always_inline int is_counting(const struct llc_cpu* cpu) {
  const __u32 method = LLC_SHARED(cpu->method);
  return method == LLC_COUNTING || method == LLC_RESUMING;
}

// The tracepoint's third argument is the task that comes next. The one that leaves is still
// current.
SEC("tp_btf/sched_switch")
int llc_switch(__u64* arguments) {
  struct llc_cpu* cpu = this_cpu();
  if (!cpu) return 0;
  cpu->switches++;
  if (!is_counting(cpu)) return 0;

  set_running(cpu, 1);
  const int timed = cpu->budget.ns_per_second && cpu->switches % LLC_SWITCHES_PER_TIMING == 0;
  const __u64 start = timed ? bpf_ktime_get_ns() : 0;
  const int going_idle = ((struct task_struct*)arguments[2])->pid == 0;
  if (going_idle) {
    read_counts_and_times(cpu);
  } else {
    read_counts(cpu);
  }
  charge_readings();
  LLC_SHARED(cpu->idle) = going_idle;
  const int over_budget = timed && !llc_pay_for_switches(&cpu->budget, start, bpf_ktime_get_ns());
  set_running(cpu, 0);

  if (over_budget && LLC_SHARED(cpu->method) == LLC_COUNTING) {
    LLC_SHARED(cpu->method) = LLC_SAMPLING;
    __u32 id = bpf_get_smp_processor_id();
    bpf_ringbuf_output(&llc_over_budget, &id, sizeof id, 0);
  }
  return 0;
}

// The daemon runs this on a busy CPU before each drain. It reads the counters, and charges a task
// that has not left the CPU. It is attached to nothing.
SEC("raw_tp")
int llc_flush(void* context) {
  struct llc_cpu* cpu = this_cpu();
  if (!cpu) return 0;
  // The samplers of software events can be interrupted, and then the table is theirs.
  if (!is_counting(cpu) || LLC_SHARED(cpu->running)) {
    read_counts_and_times(cpu);
    return 0;
  }
  set_running(cpu, 1);
  read_counts_and_times(cpu);
  charge_readings();
  set_running(cpu, 0);
  return 0;
}
