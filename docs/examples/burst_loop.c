/* A packet loop that keeps its own cache figures. Build it with:
 *   cc -O2 burst_loop.c $(pkg-config --cflags --libs llc)
 * On a machine without cache counters, try it with stand-in events: ./a.out page-faults
 * major-faults */
#define _GNU_SOURCE
#include <inttypes.h>
#include <llc.h>
#include <sched.h>
#include <stdio.h>

enum { BURSTS = 100000, PACKETS_PER_BURST = 32, FLOWS = 1 << 22 };

static volatile uint64_t packets_of_flow[FLOWS];

/* This takes the place of receiving a burst and looking up each packet's flow. */
static void handle_burst(uint32_t burst) {
  for (uint32_t packet = 0; packet < PACKETS_PER_BURST; ++packet) {
    packets_of_flow[(burst * PACKETS_PER_BURST + packet) * 2654435761U % FLOWS] += 1;
  }
}

int main(int argc, char** argv) {
  char error[512];
  llc_counters* counters =
      llc_open(argc > 2 ? argv[1] : NULL, argc > 2 ? argv[2] : NULL, error, sizeof error);
  if (counters == NULL) {
    fprintf(stderr, "%s\n", error);
    return 1;
  }
  llc_monitor* monitor = llc_monitor_create(NULL, 0, 1000, LLC_ANY_CPU, error, sizeof error);
  if (monitor == NULL) fprintf(stderr, "going on without occupancy: %s\n", error);
  const int cache = llc_monitor_cache_of(monitor, sched_getcpu());

  struct llc_counts before, after;
  uint64_t most_misses = 0;
  int64_t most_occupancy = LLC_UNAVAILABLE;
  if (llc_read(counters, &before) != 0) return 1;
  for (uint32_t burst = 0; burst < BURSTS; ++burst, before = after) {
    handle_burst(burst);
    if (llc_read(counters, &after) != 0) return 1;
    /* If the counters were shared during this burst, its count is too low. */
    const int whole = after.nanoseconds_running - before.nanoseconds_running ==
                      after.nanoseconds_enabled - before.nanoseconds_enabled;
    if (whole && after.misses - before.misses > most_misses)
      most_misses = after.misses - before.misses;

    struct llc_usage usage;
    if (llc_monitor_read(monitor, cache, &usage) == 0 && usage.occupancy_bytes > most_occupancy) {
      most_occupancy = usage.occupancy_bytes;
    }
  }

  printf("level %s, read %s a system call\n", llc_level(counters),
         llc_reads_in_user_space(counters) ? "without" : "with");
  printf("%" PRIu64 " references, %" PRIu64 " misses, at most %" PRIu64 " misses in a burst\n",
         after.references, after.misses, most_misses);
  if (most_occupancy != LLC_UNAVAILABLE)
    printf("at most %" PRId64 " bytes in the cache\n", most_occupancy);
  llc_monitor_close(monitor);
  llc_close(counters);
  return 0;
}
