// A C program that uses libllc as a user's program would.
//   llc-reader faults                 has eight threads each cause another number of page faults
//   llc-reader agree SECONDS [EVENT]  compares reads in user space with read(), as it migrates
//   llc-reader regions KIB...         works in a region of each size. Before and after each, it
//                                     prints its totals and waits for SIGUSR1
#define _GNU_SOURCE
#include <inttypes.h>
#include <llc.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { THREADS = 8, STEPS = 1000000 };

static llc_counters* open_or_exit(const char* references, const char* misses) {
  char error[512];
  llc_counters* counters = llc_open(references, misses, error, sizeof error);
  if (counters != NULL) return counters;
  fprintf(stderr, "%s\n", error);
  exit(1);
}

static struct llc_counts read_or_exit(llc_counters* counters) {
  struct llc_counts totals;
  if (llc_read(counters, &totals) != 0) exit(2);
  return totals;
}

static char* fresh_memory(size_t bytes) {
  char* memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  return memory;
}

static pthread_barrier_t all_open;

static void* count_faults(void* argument) {
  const size_t pages = (size_t)argument, page_bytes = (size_t)getpagesize();
  llc_counters* counters = open_or_exit("page-faults", "minor-faults");
  volatile char* memory = fresh_memory(pages * page_bytes);
  read_or_exit(counters);  // The first call may fault on the library's own code.
  pthread_barrier_wait(&all_open);
  const struct llc_counts before = read_or_exit(counters);
  for (size_t page = 0; page < pages; ++page) memory[page * page_bytes] = 1;
  const struct llc_counts after = read_or_exit(counters);
  printf("%zu %" PRIu64 " %" PRIu64 " %s\n", pages, after.references - before.references,
         after.misses - before.misses, llc_level(counters));
  llc_close(counters);
  return NULL;
}

static void faults(void) {
  pthread_t threads[THREADS];
  pthread_barrier_init(&all_open, NULL, THREADS);
  for (size_t i = 0; i < THREADS; ++i)
    pthread_create(&threads[i], NULL, count_faults, (void*)(100 * (i + 1)));
  for (size_t i = 0; i < THREADS; ++i) pthread_join(threads[i], NULL);
}

static struct llc_counts by_system_call;

// Another thread cannot use the counter instruction, so this is always a read().
static void* read_from_outside(void* counters) {
  by_system_call = read_or_exit(counters);
  return NULL;
}

static int is_ordered(struct llc_counts first, struct llc_counts second) {
  const uint64_t clock_error = 1000;
  return first.references <= second.references && first.misses <= second.misses &&
         first.nanoseconds_enabled <= second.nanoseconds_enabled + clock_error &&
         first.nanoseconds_running <= second.nanoseconds_running + clock_error;
}

// Prints the rounds, those read in user space, those out of order, and then the totals.
static void agree(const char* event, uint64_t nanoseconds) {
  llc_counters* counters = open_or_exit(event, event);
  const long cpus = sysconf(_SC_NPROCESSORS_ONLN);
  struct llc_counts last = read_or_exit(counters);
  long rounds = 0, in_user_space = 0, disordered = 0;
  for (; last.nanoseconds_enabled < nanoseconds; ++rounds) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)(rounds % cpus), &one);
    sched_setaffinity(0, sizeof one, &one);
    for (volatile int spin = 0; spin < STEPS; ++spin) continue;
    in_user_space += llc_reads_in_user_space(counters);
    const struct llc_counts before = read_or_exit(counters);
    pthread_t other;
    pthread_create(&other, NULL, read_from_outside, counters);
    pthread_join(other, NULL);
    const struct llc_counts after = read_or_exit(counters);
    disordered += !is_ordered(last, before) || !is_ordered(before, by_system_call) ||
                  !is_ordered(by_system_call, after);
    last = after;
  }
  printf("%ld %ld %ld %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", rounds, in_user_space, disordered,
         last.references, last.nanoseconds_enabled, last.nanoseconds_running);
}

static void report_and_wait(llc_counters* counters) {
  const struct llc_counts totals = read_or_exit(counters);
  printf("%" PRIu64 " %" PRIu64 " %s\n", totals.references, totals.misses, llc_level(counters));
  fflush(stdout);
  sigset_t go;
  sigemptyset(&go);
  sigaddset(&go, SIGUSR1);
  sigwaitinfo(&go, NULL);
}

// `kib` is a power of two, so that the steps visit every line.
static void chase(volatile char* memory, size_t kib) {
  for (size_t step = 0, line = 0; step < STEPS; ++step) {
    line = (line * 1664525 + 1013904223) % (kib * 16);
    memory[line * 64] += 1;
  }
}

static void regions(char** sizes) {
  sigset_t go;
  sigemptyset(&go);
  sigaddset(&go, SIGUSR1);
  sigprocmask(SIG_BLOCK, &go, NULL);
  llc_counters* counters = open_or_exit(NULL, NULL);
  for (; *sizes != NULL; ++sizes) {
    const size_t kib = strtoul(*sizes, NULL, 10);
    char* memory = fresh_memory(kib << 10);
    chase(memory, kib);
    report_and_wait(counters);
    chase(memory, kib);
    report_and_wait(counters);
  }
}

int main(int argc, char** argv) {
  if (argc == 2 && strcmp(argv[1], "faults") == 0) {
    faults();
  } else if (argc >= 3 && strcmp(argv[1], "agree") == 0) {
    agree(argv[3], strtoull(argv[2], NULL, 10) * 1000000000);
  } else if (argc >= 3 && strcmp(argv[1], "regions") == 0) {
    regions(argv + 2);
  } else {
    return 2;
  }
  return 0;
}
