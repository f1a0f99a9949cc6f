#include "cli/check/calibrate.h"

#include <sched.h>
#include <sys/mman.h>

#include <random>

#include "kernel/collector.h"
#include "model/ratio.h"

namespace llc {
namespace {

constexpr Duration kChaseLasts = std::chrono::milliseconds(700);
constexpr long kLoadsBetweenPolls = 50'000;

// One to a cache line.
struct alignas(64) Link {
  const Link* volatile next;
};

// One cycle through every link in random order (Sattolo's shuffle), which no prefetcher follows.
Result<Mapping> make_cycle(std::uint64_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return fail_errno("cannot allocate the pointer chase");
  madvise(start, bytes, MADV_HUGEPAGE);  // page walks are references too
  const std::span links(static_cast<Link*>(start), bytes / sizeof(Link));
  std::mt19937_64 random(1);
  links[0].next = links.data();
  for (std::size_t i = 1; i < links.size(); ++i) {
    Link& earlier = links[random() % i];
    links[i].next = earlier.next;
    earlier.next = &links[i];
  }
  return Mapping(static_cast<std::byte*>(start), {bytes});
}

Result<Counts> chase_once(const Link*& link, Collector& collector, EventLoop& loop) {
  double loads = 0;
  for (const Time end = Clock::now() + kChaseLasts; Clock::now() < end;
       loads += kLoadsBetweenPolls) {
    for (long i = 0; i < kLoadsBetweenPolls; ++i) link = link->next;
    loop.run_until({});
  }
  const Tick tick = collector.collect();
  Counts own;
  for (std::size_t i = 0; i < tick.tasks.size(); ++i) {
    if (std::cmp_not_equal(tick.tasks[i].pid, getpid())) continue;
    const CpuTick& cpu = tick.cpus[tick.tasks[i].cpu_index];
    if (!cpu.reliable()) {
      return fail("the counters were throttled or starved during the calibration");
    }
    const Sums sums = estimate(tick.tallies_of(i)[kReferences], tick.tallies_of(i)[kMisses], cpu);
    own += {sums.references.count / loads, sums.misses.count / loads};
  }
  return own;
}

}  // namespace

Result<Chases> run_chases(const Config& config) {
  EventLoop loop;
  const Plan plan =
      plan_events({config.events.references, config.events.misses, false}, config.paths);
  const auto collector =
      Collector::start(plan, {config.mode, config.sampling, config.paths}, open_on_cpu, loop);
  if (!collector) return fail(collector.error());
  const Topology topology = (*collector)->counters().topology();
  if (topology.l2_bytes.value_or(0) == 0 || topology.caches.empty() ||
      topology.caches.front().size_bytes.value_or(0) <= *topology.l2_bytes) {
    return fail("sysfs shows no cache beyond L2, so the pointer chases cannot be sized");
  }
  // The sizes are the first CPU's.
  cpu_set_t first{};
  CPU_SET(topology.cpus.front().cpu, &first);
  sched_setaffinity(0, sizeof first, &first);

  Chases chases = size_chases(*topology.l2_bytes, *topology.caches.front().size_bytes);
  for (Chase& chase : chases) {
    const auto memory = make_cycle(chase.bytes);
    if (!memory) return fail(memory.error());
    const auto* link = reinterpret_cast<const Link*>(memory->get());
    std::ignore = chase_once(link, **collector, loop);  // fills the caches, and settles the period
    const auto counts = chase_once(link, **collector, loop);
    if (!counts) return fail(counts.error());
    chase.per_load = *counts;
  }
  return chases;
}

}  // namespace llc
