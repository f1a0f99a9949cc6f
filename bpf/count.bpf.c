// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The count engine: at each context switch, what the counters gained is charged to the task that
// leaves the CPU.

#include "table.h"

// Indexed by CPU × events + event.
struct {
  __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
  __uint(key_size, sizeof(__u32));
  __uint(value_size, sizeof(__u32));
} llc_counters SEC(".maps");

// It reads no arguments, so the daemon can also run it on a CPU whose task never switches.
SEC("raw_tp/sched_switch")
int llc_count(void* context) {
  struct llc_cpu* cpu = this_cpu();
  if (!cpu) return 0;

  set_running(cpu, 1);
  const __u32 first = bpf_get_smp_processor_id() * settings.events;
  __u64 gains[LLC_MAX_EVENTS];
  __u64 any = 0;
  for (__u32 event = 0; event < LLC_MAX_EVENTS && event < settings.events; ++event) {
    // Some of Debian's kernels refuse bpf_perf_event_read_value. This one's errors are negative.
    const __s64 value = bpf_perf_event_read(&llc_counters, first + event);
    const __s64 gain = value - cpu->meters[event].last;
    __s64 negative = gain >> 63;
    barrier_var(negative);  // or the compiler makes a branch, which doubles the verifier's work
    gains[event] = gain & ~negative;
    cpu->meters[event].last += gains[event];
    any |= gains[event];
  }
  if (any) {
    struct llc_tally* tallies = current_tallies();
    for (__u32 event = 0; event < LLC_MAX_EVENTS && event < settings.events; ++event) {
      charge(cpu, tallies, event, gains[event]);
    }
  }
  set_running(cpu, 0);
  return 0;
}
