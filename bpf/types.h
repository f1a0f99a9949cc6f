// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What the BPF programs and the daemon share. The daemon maps both arrays into its memory.
#pragma once

#include <linux/types.h>

#define LLC_MAX_EVENTS 20
#define LLC_ANCESTORS 8
#define LLC_NO_PID 0xffffffffu

// Fixed before loading, so the verifier drops the branches that do not apply.
struct llc_settings {
  __u32 events;
  __u32 by_thread;      // whether threads get rows of their own
  __u32 pid_namespace;  // the inode of the daemon's, or 0 for the host's
};

// One process in one cgroup, on the CPU that owns the row. A tally per event follows it.
struct llc_row {
  __u64 cgroup;
  __u64 task;     // the host's process id in the high half; the thread id, or 0, in the low
  __u64 comm[2];  // of the main thread, unless threads have their own rows
  __u32 pid;      // as the daemon's namespace numbers them
  __u32 tid;
  __u32 ancestors[LLC_ANCESTORS];  // low halves of the cgroup's ancestors' ids, parent first

  // A CPU's rows double as its hash buckets. Links are never cleared: a stale one leads past the
  // used rows, or to a row with another key.
  __u32 bucket;  // the newest row whose key hashes to this position
  __u32 next;
};

struct llc_tally {
  __u64 count;
  __u64 samples;
};

// The rows that one CPU may fill.
struct llc_slice {
  __u32 first;
  __u32 size;
  __u32 used;
  __u32 refused;  // charges that found no room
};

// One counter on one CPU.
struct llc_meter {
  __u64 last;  // its value at the last charge

  // Totals, which the programs only add to.
  __u64 samples;
  __u64 table_full;
  __u64 period_change;

  // Set by the daemon.
  __u64 restart_at;  // the counter's value when its period last changed
  __u64 wake_at;     // the number of samples at which to wake the daemon
};

struct llc_cpu {
  __u32 copy;     // the slice being filled; the daemon drains the other
  __u32 running;  // while a program is at work here
  struct llc_slice slices[2];
  struct llc_meter meters[LLC_MAX_EVENTS];
} __attribute__((aligned(64)));
