// The work that a monitor slows down. It prints how long one unit took, in nanoseconds.
//   llc-work compute              a loop that touches no memory
//   llc-work switch FOLDER        a pipe ping-pong with a child, which moves to that cgroup

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <string>

namespace {

template <typename Step>
double time_steps(long steps, long units_per_step, Step step) {
  const auto start = std::chrono::steady_clock::now();
  for (long i = 0; i < steps; ++i) {
    if (!step()) std::exit(1);
  }
  const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - start;
  return took.count() / static_cast<double>(steps * units_per_step);
}

double compute() {
  unsigned long state = 1;
  return time_steps(200'000'000, 1, [&] {
    state = state * 6364136223846793005 + 1442695040888963407;
    return state != 0;
  });
}

double ping_pong(const std::string& cgroup) {
  std::array<int, 2> there{};
  std::array<int, 2> back{};
  char ball = 0;
  if (pipe(there.data()) != 0 || pipe(back.data()) != 0) std::exit(1);
  if (fork() == 0) {
    close(there[1]);
    if (!(std::ofstream(cgroup + "/cgroup.procs") << 0 << std::flush)) _exit(1);
    while (read(there[0], &ball, 1) == 1 && write(back[1], &ball, 1) == 1) {
    }
    _exit(0);
  }
  close(back[1]);
  const auto rally = [&] { return write(there[1], &ball, 1) == 1 && read(back[0], &ball, 1) == 1; };
  // Whatever else the machine does only adds time, so the fastest of many short rounds is taken.
  double best = std::numeric_limits<double>::infinity();
  for (int round = 0; round < 100; ++round) best = std::min(best, time_steps(500, 2, rally));
  close(there[1]);
  wait(nullptr);
  return best;
}

}  // namespace

int main(int argc, char** argv) { std::printf("%f\n", argc > 2 ? ping_pong(argv[2]) : compute()); }
