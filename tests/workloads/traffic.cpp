// llc-traffic: loads that use a cache in a known way, for real counters and for modelled ones.

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string_view>
#include <thread>

namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr const char* kUsage = R"(usage: llc-traffic [OPTION...] chase|stream|spin|pingpong|threads
  chase and stream take a step by reading a random line or by writing the next one. spin only
  computes. pingpong passes a byte to a child process and back, which makes two context switches.
  threads does the same with a second thread.
  -n NAME     the process's name
  -k KIB      how much memory chase and stream use
  -s STEPS    end after that many steps, and print the seconds that they took
  -b SECONDS  work in bursts of that length,
  -p SECONDS  with pauses of that length between them,
  -r BURSTS   and end after that many
  -e EVENTS   pin that many counters to itself, as KVM does for a guest
)";

struct Options {
  std::size_t bytes = 1 << 20;
  std::uint64_t steps = UINT64_MAX;
  Seconds burst{1e9};
  Seconds pause{};
  std::uint64_t bursts = UINT64_MAX;
};

struct alignas(64) Line {
  volatile std::uint64_t word;
};

[[noreturn]] void die(const char* what) {
  std::perror(what);
  std::_Exit(1);
}

std::span<Line> allocate(std::size_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) die("mmap");
  // Huge pages spread evenly over a cache's sets. A page that was never written is not real memory.
  madvise(start, bytes, MADV_HUGEPAGE);
  const std::span lines(static_cast<Line*>(start), bytes / sizeof(Line));
  for (std::size_t i = 0; i < lines.size(); i += 4096 / sizeof(Line)) lines[i].word = 0;
  return lines;
}

// Looks at the clock once for each batch of steps.
void repeat(const Options& options, auto step, std::uint64_t batch = 4096) {
  const auto start = Clock::now();
  std::uint64_t left = options.steps;
  for (std::uint64_t burst = 0; burst < options.bursts && left > 0; ++burst) {
    std::this_thread::sleep_for(options.pause);
    for (const auto end = Clock::now() + options.burst; left > 0 && Clock::now() < end;) {
      for (std::uint64_t i = 0; i < batch && left > 0; ++i, --left) step();
    }
  }
  std::printf("%.9f\n", Seconds(Clock::now() - start).count());
}

std::uint64_t next_random(std::uint64_t state) {
  return state * 6364136223846793005U + 1442695040888963407U;
}

// Each address depends on the word that was read before it, so no prefetcher can run ahead.
void chase(const Options& options) {
  const auto lines = allocate(options.bytes);
  std::uint64_t state = 1;
  repeat(options,
         [&] { state = next_random(state) + lines[(state >> 32) * lines.size() >> 32].word; });
}

void stream(const Options& options) {
  const auto lines = allocate(options.bytes);
  std::size_t at = 0;
  repeat(options, [&] {
    lines[at].word = at;
    if (++at == lines.size()) at = 0;
  });
}

void spin(const Options& options) {
  volatile std::uint64_t state = 1;
  repeat(options, [&] { state = next_random(state); });
}

class Rally {
 public:
  Rally() {
    if (pipe(there_.data()) != 0 || pipe(back_.data()) != 0) die("pipe");
  }
  void stop_serving() { close(there_[1]); }
  void answer() {
    for (char byte = 0; read(there_[0], &byte, 1) == 1;) {
      if (write(back_[1], &byte, 1) != 1) die("write");
    }
  }
  void serve(const Options& options) {
    const auto exchange = [&] {
      char byte = 0;
      if (write(there_[1], &byte, 1) != 1 || read(back_[0], &byte, 1) != 1) die("pingpong");
    };
    repeat(options, exchange, 16);
    stop_serving();
  }

 private:
  std::array<int, 2> there_{};
  std::array<int, 2> back_{};
};

void pingpong(const Options& options) {
  Rally rally;
  const pid_t child = fork();
  if (child < 0) die("fork");
  if (child > 0) return rally.serve(options);
  rally.stop_serving();
  rally.answer();
}

void threads(const Options& options) {
  Rally rally;
  const std::jthread partner([&] { rally.answer(); });
  rally.serve(options);
}

void pin_counters(int count) {
  perf_event_attr event{.type = PERF_TYPE_HARDWARE, .size = sizeof event};
  event.config = PERF_COUNT_HW_CACHE_MISSES;
  event.pinned = 1;
  for (int i = 0; i < count; ++i) {
    if (syscall(SYS_perf_event_open, &event, 0, -1, -1, 0) < 0) die("perf_event_open");
  }
}

int usage() {
  std::fputs(kUsage, stderr);
  return 2;
}

}  // namespace

int main(int argc, char** argv) {
  Options options;
  for (int flag = 0; (flag = getopt(argc, argv, "n:k:s:b:p:r:e:")) != -1;) {
    if (flag == '?') return usage();
    const double number = std::strtod(optarg, nullptr);
    if (flag == 'n') prctl(PR_SET_NAME, optarg);
    if (flag == 'e') pin_counters(static_cast<int>(number));
    if (flag == 'k') options.bytes = static_cast<std::size_t>(number) << 10;
    if (flag == 's') options.steps = static_cast<std::uint64_t>(number);
    if (flag == 'b') options.burst = Seconds(number);
    if (flag == 'p') options.pause = Seconds(number);
    if (flag == 'r') options.bursts = static_cast<std::uint64_t>(number);
  }
  const std::string_view load = optind + 1 == argc ? argv[optind] : "";
  for (const auto& [name, run] : {std::pair{"chase", &chase},
                                  {"stream", &stream},
                                  {"spin", &spin},
                                  {"pingpong", &pingpong},
                                  {"threads", &threads}}) {
    if (load != name) continue;
    run(options);
    return 0;
  }
  return usage();
}
