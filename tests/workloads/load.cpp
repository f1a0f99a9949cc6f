// A workload whose stand-in references and misses are known to the event.

#include <fcntl.h>
#include <getopt.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include "stand_in.h"

namespace {

constexpr const char* kUsage = R"(usage: llc-load [OPTIONS] REFERENCES MISSES
Makes one round of that many events, evenly mixed, then prints "PID REFERENCES MISSES".
  -n NAME    the process's name
  -t N       make each round in N threads at once
  -f N       make each round in N child processes, one after the other
  -r N       make N rounds; 0 goes on until killed
  -p MICROS  start a round this often, and sleep in between
  -w         after each round, wake a child process and wait for its answer, which on one CPU
             makes two context switches
  -m FILE    at the end, move itself to the cgroup with that cgroup.procs
  -x PROGRAM at the end, become that program
  -s         stepwise: wait for a line on standard input before each round, print after each,
             and end with the input
)";

struct Options {
  long references = 0;
  long misses = 0;
  long threads = 1;
  long children = 0;
  long rounds = 1;
  std::chrono::microseconds pace{0};
  bool ping_pong = false;
  bool stepwise = false;
  const char* last_cgroup = nullptr;
  const char* last_program = nullptr;
};

[[noreturn]] void die(const char* what) {
  std::perror(what);
  std::_Exit(1);
}

long number(const char* text) {
  char* end = nullptr;
  const long value = std::strtol(text, &end, 10);
  if (end == text || *end != '\0' || value < 0) {
    std::fputs(kUsage, stderr);
    std::_Exit(2);
  }
  return value;
}

// Fills the page of the two addresses with return instructions.
void map_stand_ins() {
#ifdef __aarch64__
  constexpr std::uint32_t kReturn = 0xd65f03c0;
#else
  constexpr std::uint32_t kReturn = 0xc3c3c3c3;
#endif
  constexpr std::size_t kSize = 4096;
  void* page = mmap(reinterpret_cast<void*>(llc::kReferenceAddress), kSize, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  if (page == MAP_FAILED) die("llc-load: mmap");
  std::fill_n(static_cast<std::uint32_t*>(page), kSize / sizeof kReturn, kReturn);
  __builtin___clear_cache(static_cast<char*>(page), static_cast<char*>(page) + kSize);
  if (mprotect(page, kSize, PROT_READ | PROT_EXEC) != 0) die("llc-load: mprotect");
}

void make_events(const Options& options) {
  const long total = options.references + options.misses;
  long misses_made = 0;
  for (long made = 1; made <= total; ++made) {
    const bool miss = made * options.misses / total > misses_made;
    misses_made += miss ? 1 : 0;
    reinterpret_cast<void (*)()>(miss ? llc::kMissAddress : llc::kReferenceAddress)();
  }
}

void run_threads(const Options& options) {
  std::vector<std::jthread> others;
  for (long i = 1; i < options.threads; ++i) {
    others.emplace_back([&options] {
      prctl(PR_SET_NAME, "worker");
      make_events(options);
    });
  }
  make_events(options);
}

void run_round(const Options& options) {
  if (options.children == 0) run_threads(options);
  for (long i = 0; i < options.children; ++i) {
    const pid_t child = fork();
    if (child < 0) die("llc-load: fork");
    if (child == 0) {
      run_threads(options);
      std::_Exit(0);
    }
    int status = 0;
    if (waitpid(child, &status, 0) < 0 || status != 0) die("llc-load: child");
  }
}

void report(const Options& options, long rounds) {
  const long times = rounds * options.threads * std::max(options.children, 1L);
  std::printf("%d %ld %ld\n", getpid(), options.references * times, options.misses * times);
  std::fflush(stdout);
}

// Returns a socket to a child that sends back each byte, until the socket closes.
int start_partner() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) die("llc-load: socketpair");
  const pid_t child = fork();
  if (child < 0) die("llc-load: fork");
  close(ends[child == 0 ? 0 : 1]);
  if (child > 0) return ends[0];
  for (char ball = 0; read(ends[1], &ball, 1) == 1 && write(ends[1], &ball, 1) == 1;) {
  }
  std::_Exit(0);
}

void play_ping_pong(int partner) {
  char ball = 0;
  if (write(partner, &ball, 1) != 1 || read(partner, &ball, 1) != 1) die("llc-load: ping-pong");
}

void move_to(const char* file) {
  const int members = open(file, O_WRONLY | O_CLOEXEC);
  if (members < 0 || write(members, "0", 1) != 1) die("llc-load: move");
}

bool read_step() {
  int letter = 0;
  while ((letter = std::getchar()) != EOF && letter != '\n') {
  }
  return letter != EOF;
}

}  // namespace

int main(int argc, char** argv) {
  Options options;
  for (int flag = 0; (flag = getopt(argc, argv, "n:t:f:r:p:m:x:sw")) != -1;) {
    if (flag == 'n') prctl(PR_SET_NAME, optarg);
    if (flag == 't') options.threads = std::max(number(optarg), 1L);
    if (flag == 'f') options.children = number(optarg);
    if (flag == 'r') options.rounds = number(optarg);
    if (flag == 'p') options.pace = std::chrono::microseconds(number(optarg));
    if (flag == 'm') options.last_cgroup = optarg;
    if (flag == 'x') options.last_program = optarg;
    if (flag == 's') options.stepwise = true;
    if (flag == 'w') options.ping_pong = true;
    if (flag == '?') argc = 0;
  }
  if (argc - optind != 2) {
    std::fputs(kUsage, stderr);
    return 2;
  }
  options.references = number(argv[optind]);
  options.misses = number(argv[optind + 1]);
  map_stand_ins();

  if (options.stepwise) {
    for (long round = 1; read_step(); ++round) {
      run_round(options);
      report(options, round);
    }
    return 0;
  }
  const int partner = options.ping_pong ? start_partner() : -1;
  auto next = std::chrono::steady_clock::now();
  for (long round = 0; options.rounds == 0 || round < options.rounds; ++round) {
    std::this_thread::sleep_until(next);
    next += options.pace;
    run_round(options);
    if (options.ping_pong) play_ping_pong(partner);
  }
  if (options.last_cgroup != nullptr) move_to(options.last_cgroup);
  if (options.last_program != nullptr) {
    execl(options.last_program, options.last_program, nullptr);
    die("llc-load: exec");
  }
  report(options, options.rounds);
}
