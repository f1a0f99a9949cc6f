// Times libllc beside a bare read() and beside PAPI. Each line is a name and one measurement.
// LLC_RESCTRL names the resctrl tree to read.
#define _GNU_SOURCE
#include <linux/perf_event.h>
#include <llc.h>
#include <papi.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 41, CALLS = 100000, RATE = 25000 };

static double nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return ((double)now.tv_sec * 1e9) + (double)now.tv_nsec;
}

#define TIME(name, succeeds)                                  \
  do {                                                        \
    const double start = nanoseconds();                       \
    for (int call = 0; call < CALLS; ++call) {                \
      if (!(succeeds)) return 1;                              \
    }                                                         \
    printf("%s %f\n", name, (nanoseconds() - start) / CALLS); \
  } while (0)

static int open_bare_group(void) {
  struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                  .size = sizeof event,
                                  .config = PERF_COUNT_SW_PAGE_FAULTS,
                                  .read_format = PERF_FORMAT_GROUP |
                                                 PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                 PERF_FORMAT_TOTAL_TIME_RUNNING};
  const int leader = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
  event.config = PERF_COUNT_SW_PAGE_FAULTS_MIN;
  syscall(SYS_perf_event_open, &event, 0, -1, leader, 0);
  return leader;
}

static int start_papi(void) {
  int set = PAPI_NULL;
  const int started = PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT &&
                      PAPI_create_eventset(&set) == PAPI_OK &&
                      PAPI_add_named_event(set, "perf::PAGE-FAULTS") == PAPI_OK &&
                      PAPI_add_named_event(set, "perf::MINOR-FAULTS") == PAPI_OK &&
                      PAPI_start(set) == PAPI_OK;
  return started ? set : PAPI_NULL;
}

static int time_counters(void) {
  llc_counters* counters = llc_open("page-faults", "minor-faults", NULL, 0);
  const int bare = open_bare_group(), papi = start_papi();
  struct llc_counts totals;
  long long record[5];
  for (int round = 0; round < ROUNDS; ++round) {
    TIME("llc_read", llc_read(counters, &totals) == 0);
    TIME("read", read(bare, record, sizeof record) == sizeof record);
    if (papi != PAPI_NULL) TIME("PAPI_read", PAPI_read(papi, record) == PAPI_OK);
  }
  return 0;
}

static int time_monitor(void) {
  llc_monitor* monitor = llc_monitor_open("/", RATE, 1, NULL, 0);
  struct llc_usage usage;
  for (int round = 0; round < ROUNDS; ++round) {
    TIME("occupancy", llc_monitor_read(monitor, 0, &usage) == 0);
    TIME("with_age",
         llc_monitor_read(monitor, 0, &usage) == 0 && llc_usage_age(&usage) < 10000000000);
    int readings = 0;
    for (const double end = nanoseconds() + 1e8; nanoseconds() < end;) {
      const uint64_t last = usage.nanoseconds_taken;
      readings += llc_monitor_read(monitor, 0, &usage) == 0 && usage.nanoseconds_taken != last;
    }
    printf("readings %d\n", readings * 10);
  }
  llc_monitor_close(monitor);
  return 0;
}

int main(void) {
  cpu_set_t first;
  CPU_ZERO(&first);
  CPU_SET(0, &first);
  sched_setaffinity(0, sizeof first, &first);
  return time_counters() || time_monitor();
}
