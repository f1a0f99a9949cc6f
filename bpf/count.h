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

// Gives the current task a row, even though nothing is charged to it. While a CPU samples, this
// tells the daemon which workloads ran there, so that all others can keep a margin of 0. The hashes
// spare a task that switches often from searching the table each time.
static __always_inline void list_current_task(struct llc_cpu* cpu) {
  struct task_key key;
  read_key(&key, settings.by_thread);
  __u64 hash = (key.task >> 32) + key.task + key.comm[0] + 3 * key.comm[1] + (key.cgroup << 24);
  hash = (hash * GOLDEN_RATIO + LLC_SHARED(cpu->ticks)) * GOLDEN_RATIO;
  __u64* listed = &cpu->listed[hash >> 58];
  _Static_assert(LLC_LISTED_TASKS == 1 << (64 - 58), "The hash's top bits must index the array.");
  if (*listed == hash) return;
  *listed = hash;
  current_row();
}

// Nobody knows which tasks made the events since the last sample, so they are dropped.
static __always_inline void resume_counting(struct llc_cpu* cpu) {
  FOR_EACH_EVENT(event) {
    struct llc_meter* meter = &cpu->meters[event];
    llc_drop_pending(meter, meter->count);
    meter->count = meter->charged;  // A failed read may have left an older value there.
  }
  current_row();
  cpu->idle = 0;  // It was not kept up while the CPU sampled.
  LLC_SHARED(cpu->method) = LLC_COUNTING;
}

// Charges the current task with what the meters' readings have gained. As a global function it is
// verified once, and not again for each path that leads to it.
__noinline int charge_readings(void) {
  struct llc_cpu* cpu = this_cpu();
  if (!cpu) return 0;
  if (LLC_SHARED(cpu->method) == LLC_RESUMING) {
    resume_counting(cpu);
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

static __always_inline void count_switch(struct llc_cpu* cpu, int going_idle) {
  const int timed = cpu->budget.ns_per_second && cpu->switches % LLC_SWITCHES_PER_TIMING == 0;
  const __u64 start = timed ? bpf_ktime_get_ns() : 0;
  if (going_idle) {
    read_counts_and_times(cpu);
  } else {
    read_counts(cpu);
  }
  charge_readings();
  LLC_SHARED(cpu->idle) = going_idle;
  if (!timed || llc_pay_for_switches(&cpu->budget, start, bpf_ktime_get_ns())) return;

  LLC_SHARED(cpu->method) = LLC_SAMPLING;
  __u32 id = bpf_get_smp_processor_id();
  bpf_ringbuf_output(&llc_over_budget, &id, sizeof id, 0);
}

// The tracepoint's third argument is the task that comes next. The one that leaves is still
// current.
SEC("tp_btf/sched_switch")
int llc_switch(__u64* arguments) {
  struct llc_cpu* cpu = this_cpu();
  if (!cpu) return 0;
  cpu->switches++;
  set_running(cpu, 1);
  const __u32 method = LLC_SHARED(cpu->method);
  if (method == LLC_SAMPLING) {
    list_current_task(cpu);
  } else if (method != LLC_OFF) {
    count_switch(cpu, ((struct task_struct*)arguments[2])->pid == 0);
  }
  set_running(cpu, 0);
  return 0;
}

// The daemon runs this on a busy CPU before each drain. It reads the counters, and deals with a
// task that has not left the CPU. It is attached to nothing.
SEC("raw_tp")
int llc_flush(void* context) {
  struct llc_cpu* cpu = this_cpu();
  if (!cpu) return 0;
  // This call can interrupt the sampler of a software event. It then only reads the counters.
  const int interrupted_a_sampler = LLC_SHARED(cpu->running);
  set_running(cpu, 1);
  read_counts_and_times(cpu);
  if (interrupted_a_sampler) return 0;
  const __u32 method = LLC_SHARED(cpu->method);
  if (method == LLC_SAMPLING) {
    current_row();
  } else if (method != LLC_OFF) {
    charge_readings();
  }
  set_running(cpu, 0);
  return 0;
}
