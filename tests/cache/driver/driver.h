// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A kernel module for the guest, which offers the model's counts as the CPU's own PMU.
#pragma once

#include <linux/perf_event.h>

#include "registers.h"

#define MAX_COUNTERS 16

// module.c
extern struct registers* registers;
extern unsigned int general_counters;
extern bool fixed_counters;
extern bool cache_events;
extern bool silent_cache_events;
extern bool interrupts;
extern unsigned int trap_nanoseconds;
extern typeof(perf_event_overflow)* report_overflow;

// encodings.c
extern const struct attribute_group format_group;
const struct attribute_group* named_events(void);
// Returns the source that the event counts, or a negative error.
int find_source(const struct perf_event* event);

// counters.c
// Counts the general counters that some events need, when they are added one by one.
struct demand {
  unsigned int general;
  bool fixed[SOURCES];
};
void add_demand(struct demand* demand, int source);
void clear_registers(void* unused);
void set_counter_operations(struct pmu* pmu);
void program_alarms(int cpu);
int handle_nmi(unsigned int type, struct pt_regs* regs);

// msr.c
int offer_free_running_counters(bool offered);
