// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Counting: at each context switch, what the counters gained is charged to the task that leaves.
#pragma once

#include "budget.h"
#include "meter.h"
#include "table.h"

// The process that last got each CPU, and the cgroup that it was in. The daemon cannot map this.
struct turn {
  __u64 cgroup;  // an address
  __u64 pid;
};
struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct turn);
} llc_turns SEC(".maps");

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
  current_row(0);
}

// Nobody knows which tasks made the events since the last sample, so they are dropped.
static __always_inline void resume_counting(struct llc_cpu* cpu) {
  FOR_EACH_EVENT(event) {
    struct llc_meter* meter = &cpu->meters[event];
    llc_drop_pending(meter, meter->count);
    meter->count = meter->charged;  // A failed read may have left an older value there.
  }
  current_row(0);
  cpu->idle = 0;  // It was not kept up while the CPU sampled.
  LLC_SHARED(cpu->method) = LLC_COUNTING;
}

// Charges the current task with what the meters' readings have gained. As a global function it is
// verified once, and not again for each path that leads to it.
__noinline int charge_readings(__u64 left_cgroup) {
  struct llc_cpu* cpu = this_cpu();
  if (!cpu) return 0;
  if (LLC_SHARED(cpu->method) == LLC_RESUMING) {
    resume_counting(cpu);
    return 0;
  }
  __u64 any_gain = 0;
  FOR_EACH_EVENT(event) any_gain |= cpu->meters[event].count - cpu->meters[event].charged;
  // The daemon sees such a gain or a fall too, and opens the counters again.
  if (any_gain >= LLC_IMPOSSIBLE_GAIN) return 0;
  // An empty row tells the daemon which task ran while the counters stood still.
  if (!any_gain && !settings.may_starve) return 0;
  struct llc_tally* tallies = current_tallies(left_cgroup);
  FOR_EACH_EVENT(event) {
    struct llc_meter* meter = &cpu->meters[event];
    const __u64 count = LLC_SHARED(meter->count);
    charge(cpu, tallies, event, count - meter->charged);
    meter->charged = count;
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
  charge_readings(0);
  LLC_SHARED(cpu->idle) = going_idle;
  if (!timed || llc_pay_for_switches(&cpu->budget, start, bpf_ktime_get_ns())) return;

  if (!settings.may_wake) return;  // The daemon sees the debt at its next tick.
  LLC_SHARED(cpu->method) = LLC_SAMPLING;
  wake_daemon();
}

static __always_inline struct turn* this_turn(void) {
  const __u32 only = 0;
  return bpf_map_lookup_elem(&llc_turns, &only);
}

static __always_inline struct turn turn_from_now(void) {
  return (struct turn){(__u64)current_cgroup(), bpf_get_current_pid_tgid() >> 32};
}

// The task that leaves is still current.
SEC("tp_btf/sched_switch")
int llc_switch(__u64* arguments) {
  const struct task_struct* previous = (void*)arguments[1];
  const struct task_struct* next = (void*)arguments[2];
  // Two threads of one process share a row, so the second is charged for both.
  if (!settings.by_thread && previous->tgid == next->tgid && previous->cgroups == next->cgroups) {
    return 0;
  }
  struct llc_cpu* cpu = this_cpu();
  struct turn* turn = this_turn();
  if (!cpu || !turn) return 0;
  *turn = (struct turn){(__u64)next->cgroups->dfl_cgrp, next->tgid};
  cpu->switches++;
  // Newer kernels can preempt the programs that follow a change of name or cgroup.
  if (LLC_SHARED(cpu->running)) return 0;
  set_running(cpu, 1);
  const __u32 method = LLC_SHARED(cpu->method);
  if (method == LLC_SAMPLING) {
    list_current_task(cpu);
  } else if (method != LLC_OFF) {
    count_switch(cpu, next->pid == 0);
  }
  set_running(cpu, 0);
  return 0;
}

// The current task is changing rows in the middle of its turn, and the old row gets what it has
// made so far.
static __always_inline void close_row(__u64 left_cgroup) {
  struct llc_cpu* cpu = this_cpu();
  if (!cpu || LLC_SHARED(cpu->running)) return;
  set_running(cpu, 1);
  const __u32 method = LLC_SHARED(cpu->method);
  if (method == LLC_SAMPLING) {
    current_row(left_cgroup);
  } else if (method != LLC_OFF) {
    read_counts(cpu);
    charge_readings(left_cgroup);
  }
  set_running(cpu, 0);
}

// This comes just before a task gets a new name, as it does in an exec.
SEC("raw_tp/task_rename")
int llc_rename(void* context) {
  close_row(0);
  return 0;
}

// This comes just after the current task has moved some task, which may be itself.
SEC("raw_tp/cgroup_attach_task")
int llc_move(void* context) {
  struct turn* turn = this_turn();
  if (!turn) return 0;
  const struct turn now = turn_from_now();
  // After a switch that the kernel did not report, the turn and its cgroup are a stranger's.
  if (turn->pid == now.pid && turn->cgroup != now.cgroup) close_row(turn->cgroup);
  *turn = now;
  return 0;
}

// The daemon runs this on a busy CPU before each drain. It reads the counters, and deals with a
// task that has not left the CPU. It is attached to nothing.
SEC("raw_tp")
int llc_flush(void* context) {
  struct llc_cpu* cpu = this_cpu();
  if (!cpu) return 0;
  // This call can interrupt another of the programs. It then only reads the counters.
  const int interrupted_a_program = LLC_SHARED(cpu->running);
  set_running(cpu, 1);
  read_counts_and_times(cpu);
  if (interrupted_a_program) return 0;
  struct turn* turn = this_turn();
  if (turn) *turn = turn_from_now();  // Another process may have moved the task.
  const __u32 method = LLC_SHARED(cpu->method);
  if (method == LLC_SAMPLING) {
    current_row(0);
  } else if (method != LLC_OFF) {
    charge_readings(0);
  }
  set_running(cpu, 0);
  return 0;
}
