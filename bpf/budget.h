// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Keeps the cost of counting within its budget. It is plain C, so that unit tests can call it.
#pragma once

#include "types.h"

// Reading the clock has a cost too, so only one switch in this many is timed. The number is odd, so
// that two tasks that take turns are both timed.
#define LLC_SWITCHES_PER_TIMING 17
#define LLC_NS_PER_SECOND 1000000000ull

// Pays for the last LLC_SWITCHES_PER_TIMING switches, one of which took from `start` to `end`.
// Returns whether the CPU may go on counting.
static inline int llc_pay_for_switches(struct llc_budget* budget, __u64 start, __u64 end) {
  // Small steps towards each timing settle on the median. A mean would be ruined by a single pause
  // of a virtual CPU.
  const __u64 step = budget->charge_ns / 16 + 1;
  if (end - start > budget->charge_ns) budget->charge_ns += step;
  if (end - start < budget->charge_ns) budget->charge_ns -= step;

  __u64 elapsed = end - budget->refilled_at;
  if (elapsed > LLC_NS_PER_SECOND) elapsed = LLC_NS_PER_SECOND;
  budget->refilled_at = end;
  budget->credit_ns += (__s64)(elapsed * budget->ns_per_second / LLC_NS_PER_SECOND);
  if (budget->credit_ns > (__s64)budget->ns_per_second) {
    budget->credit_ns = (__s64)budget->ns_per_second;
  }
  budget->credit_ns -= (__s64)(LLC_SWITCHES_PER_TIMING * budget->charge_ns);
  return budget->credit_ns >= 0;
}
