// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The msr PMU's free-running counters: aperf for cycles, and on AMD irperf for instructions. They
// take no counter of the core's PMU, and can neither sample nor exclude.

#include "driver.h"

static u64 msr_count(const struct perf_event* event) {
  return registers->cpus[smp_processor_id()].count[BOTH][event->attr.config];
}

static bool has_irperf(void) { return boot_cpu_data.x86_vendor == X86_VENDOR_AMD; }

static int init_msr(struct perf_event* event) {
  const u64 source = event->attr.config;
  if (event->attr.type != event->pmu->type) return -ENOENT;
  if (event->attr.sample_period) return -EINVAL;
  return source == CYCLES || (source == INSTRUCTIONS && has_irperf()) ? 0 : -EINVAL;
}

static void read_msr(struct perf_event* event) {
  u64 previous, latest;
  do {
    previous = local64_read(&event->hw.prev_count);
    latest = msr_count(event);
  } while (local64_cmpxchg(&event->hw.prev_count, previous, latest) != previous);
  local64_add(latest - previous, &event->count);
}

static void start_msr(struct perf_event* event, int flags) {
  local64_set(&event->hw.prev_count, msr_count(event));
}

static void stop_msr(struct perf_event* event, int flags) { read_msr(event); }

static int add_msr(struct perf_event* event, int flags) {
  if (flags & PERF_EF_START) start_msr(event, flags);
  return 0;
}

static_assert(INSTRUCTIONS == 0 && CYCLES == 1);
PMU_EVENT_ATTR_STRING(aperf, aperf, "event=1");
PMU_EVENT_ATTR_STRING(irperf, irperf, "event=0");
static struct attribute* names[] = {&aperf.attr.attr, &irperf.attr.attr, NULL};
static const struct attribute_group name_group = {.name = "events", .attrs = names};
static const struct attribute_group* groups[] = {&format_group, &name_group, NULL};

int offer_free_running_counters(bool offered) {
  static struct pmu msr;
  static bool registered;
  if (offered == registered) return 0;
  registered = offered;
  if (!offered) {
    perf_pmu_unregister(&msr);
    return 0;
  }
  if (!has_irperf()) names[1] = NULL;
  msr = (struct pmu){.task_ctx_nr = perf_sw_context,
                     .attr_groups = groups,
                     .capabilities = PERF_PMU_CAP_NO_INTERRUPT | PERF_PMU_CAP_NO_EXCLUDE,
                     .event_init = init_msr,
                     .add = add_msr,
                     .del = stop_msr,
                     .start = start_msr,
                     .stop = stop_msr,
                     .read = read_msr};
  return perf_pmu_register(&msr, "msr", -1);
}
