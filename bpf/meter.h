// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The arithmetic of one sample. It is plain C, so that the tests' simulation runs the same code.
#pragma once

#include "types.h"

#define LLC_SAMPLES_BETWEEN_WAKES 200

// Reports the events up to the counter value `up_to` as belonging to nobody.
static inline void llc_drop_pending(struct llc_meter* meter, __u64 up_to) {
  if (up_to <= meter->charged) return;
  meter->period_change += up_to - meter->charged;
  meter->charged = up_to;
}

// Returns how many events a sample stands for, given the counter's value at the overflow.
static inline __u64 llc_take_sample(struct llc_meter* meter, __u64 count) {
  // What was left of an earlier period belongs to whoever ran then, and not to the current task.
  llc_drop_pending(meter, LLC_SHARED(meter->restart_at));
  meter->samples++;
  if (count <= meter->charged) return 0;
  const __u64 gain = count - meter->charged;
  meter->charged = count;
  return gain;
}

// Returns whether samples are coming so fast that the daemon should raise the period now.
static inline int llc_should_wake(struct llc_meter* meter) {
  if (meter->samples < LLC_SHARED(meter->wake_at)) return 0;
  meter->wake_at = meter->samples + LLC_SAMPLES_BETWEEN_WAKES;
  return 1;
}
