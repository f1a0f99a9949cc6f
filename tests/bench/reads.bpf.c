// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The least that any exact counting must do: it reads four counters at each context switch.

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#define EVENTS 4

struct {
  __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
  __uint(key_size, sizeof(__u32));
  __uint(value_size, sizeof(__u32));
} counters SEC(".maps");

SEC("tp_btf/sched_switch")
int read_counters(void* context) {
  const __u32 first = bpf_get_smp_processor_id() * EVENTS;
  for (__u32 event = 0; event < EVENTS; ++event) bpf_perf_event_read(&counters, first + event);
  return 0;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
