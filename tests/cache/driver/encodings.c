// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Which of the model's sources each event counts, on an Intel CPU and on AMD's Zen 3.

#include "driver.h"

#define LAST_LEVEL(operation, result)                                 \
  (PERF_COUNT_HW_CACHE_LL | PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
   PERF_COUNT_HW_CACHE_RESULT_##result << 16)

struct encoding {
  u32 type;
  u64 config;
  int source;
};

static const struct encoding intel[] = {
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, CYCLES},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, INSTRUCTIONS},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES, REFERENCES},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, MISSES},
    {PERF_TYPE_HW_CACHE, LAST_LEVEL(READ, ACCESS), LOADS},
    {PERF_TYPE_HW_CACHE, LAST_LEVEL(READ, MISS), LOAD_MISSES},
    {PERF_TYPE_HW_CACHE, LAST_LEVEL(WRITE, ACCESS), STORES},
    {PERF_TYPE_HW_CACHE, LAST_LEVEL(WRITE, MISS), STORE_MISSES},
    {PERF_TYPE_RAW, 0x003c, CYCLES},
    {PERF_TYPE_RAW, 0x00c0, INSTRUCTIONS},
    {PERF_TYPE_RAW, 0x4f2e, REFERENCES},
    {PERF_TYPE_RAW, 0x412e, MISSES},
    // This one counts off-core requests.
    {PERF_TYPE_RAW, 0x80b0, REFERENCES},
    {.source = -1},
};

// On AMD the generic events count the L2, and the kernel knows no last-level ones.
static const struct encoding amd[] = {
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, CYCLES},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, INSTRUCTIONS},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES, L2_REFERENCES},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, REFERENCES},
    {PERF_TYPE_RAW, 0x0076, CYCLES},
    {PERF_TYPE_RAW, 0x00c0, INSTRUCTIONS},
    {PERF_TYPE_RAW, 0xff60, L2_REFERENCES},
    {PERF_TYPE_RAW, 0x0964, REFERENCES},
    // These count fills from beyond the L2, and from beyond the L3.
    {PERF_TYPE_RAW, 0x5e44, REFERENCES},
    {PERF_TYPE_RAW, 0x5c44, MISSES},
    // These count the L2's prefetches that hit and that miss the L3.
    {PERF_TYPE_RAW, 0xff71, NOTHING},
    {PERF_TYPE_RAW, 0xff72, NOTHING},
    {.source = -1},
};

static bool is_amd(void) { return boot_cpu_data.x86_vendor == X86_VENDOR_AMD; }

int find_source(const struct perf_event* event) {
  // A raw event of a hybrid CPU has the type of its PMU.
  const u32 type = event->attr.type == event->pmu->type ? PERF_TYPE_RAW : event->attr.type;
  for (const struct encoding* known = is_amd() ? amd : intel; known->source >= 0; ++known) {
    if (known->type == type && known->config == event->attr.config) return known->source;
  }
  return -ENOENT;
}

// The rest is what sysfs shows of the PMU.

PMU_FORMAT_ATTR(event, "config:0-7");
PMU_FORMAT_ATTR(umask, "config:8-15");
static struct attribute* formats[] = {&format_attr_event.attr, &format_attr_umask.attr, NULL};
const struct attribute_group format_group = {.name = "format", .attrs = formats};

#define NAMED_EVENT(label, terms)                                                     \
  &(struct perf_pmu_events_attr){                                                     \
      .attr = {.attr = {.name = label, .mode = 0444}, .show = perf_event_sysfs_show}, \
      .event_str = terms}                                                             \
       .attr.attr

static struct attribute* intel_names[] = {
    NAMED_EVENT("cpu-cycles", "event=0x3c"),
    NAMED_EVENT("instructions", "event=0xc0"),
    NAMED_EVENT("cache-references", "event=0x2e,umask=0x4f"),
    NAMED_EVENT("cache-misses", "event=0x2e,umask=0x41"),
    NULL,
};

static struct attribute* amd_names[] = {
    NAMED_EVENT("cpu-cycles", "event=0x76"),
    NAMED_EVENT("instructions", "event=0xc0"),
    NAMED_EVENT("cache-references", "event=0x60,umask=0xff"),
    NAMED_EVENT("cache-misses", "event=0x64,umask=0x09"),
    NULL,
};

const struct attribute_group* named_events(void) {
  static struct attribute_group group = {.name = "events"};
  group.attrs = is_amd() ? amd_names : intel_names;
  return &group;
}
