#include <gmock/gmock.h>

#include "support/ticks.h"

namespace llc {
namespace {

const Usage& usage_in(const Interval& interval, const std::string& cgroup, int cache = 0) {
  return interval.rows.at(std::ranges::find_if(interval.rows,
                                               [&](const Usage& row) {
                                                 return row.workload->path == cgroup &&
                                                        row.cache_id == cache;
                                               }) -
                          interval.rows.begin());
}

TEST(UsageSums, HaveARowForEachWorkloadAndCache) {
  Ticker ticker({.instructions_event = kInstructions}, 4);
  const Interval interval = ticker
                                .tick({{1, "x", "/a", 100, 10, 0, 1000, 500},
                                       {2, "y", "/a", 200, 20, 1, 2000, 700},
                                       {2, "y", "/a", 400, 40, 2, 4000, 900},
                                       {3, "z", "/b", 800, 80, 0, 8000, 100}})
                                .value();
  EXPECT_EQ(interval.end, kUnixStart + 1);
  EXPECT_EQ(interval.seconds, 1);
  EXPECT_EQ(interval.rows.size(), 3);
  const Usage& usage = usage_in(interval, "/a");
  EXPECT_EQ(usage.references, Count{300});
  EXPECT_EQ(usage.misses, Count{30});
  EXPECT_EQ(usage.instructions, Count{3000});
  EXPECT_EQ(usage.cycles, Count{1200});
  EXPECT_EQ(usage_in(interval, "/a", 1).misses, Count{40});
}

TEST(UsageSums, AnExcludedWorkloadCountsOnlyAsOther) {
  const Interval interval = Ticker().tick({{1, "x", "/excluded", 100, 10}}).value();
  EXPECT_EQ(interval.rows.size(), 1);
  EXPECT_EQ(usage_in(interval, kOther).references, Count{100});
}

TEST(UsageSums, ATickThatSomeCpuMissedIsAGap) {
  Ticker ticker({.instructions_event = kInstructions}, 2);
  const std::vector<Activity> work{{1, "x", "/a", 100, 10, 0, 1000, 500}};
  EXPECT_FALSE(ticker.tick(work, [](Tick& tick) { tick.cpus[1].events[0].throttled = true; }));
  EXPECT_FALSE(ticker.tick(work, [](Tick& tick) { tick.cpus[1].events[kMisses].running = {}; }));
  const auto starve_cycles = [](Tick& tick) { tick.cpus[1].events[kCycles].running = {}; };
  EXPECT_FALSE(usage_in(ticker.tick(work, starve_cycles).value(), "/a").has_cycles);
  EXPECT_TRUE(usage_in(ticker.tick(work).value(), "/a").has_cycles);
}

TEST(UsageSums, TheBusyTimeIsSharedOutByCycles) {
  Ticker ticker({.instructions_event = kInstructions});
  const std::vector<Activity> work{{1, "x", "/a", 900, 10, 0, 1000, 3000},
                                   {2, "y", "/b", 100, 10, 0, 1000, 1000}};
  EXPECT_FALSE(usage_in(ticker.tick(work).value(), "/a").cpu_seconds);
  ticker.tick(work, [](Tick& tick) { tick.busy_seconds = 1.6; });
  const Interval interval = ticker.tick(work).value();
  EXPECT_EQ(usage_in(interval, "/a").cpu_seconds, 0.6);
  EXPECT_EQ(usage_in(interval, "/b").cpu_seconds, 0.2);
}

TEST(UsageSums, NoWorkloadTakesMoreTimeThanTheCpusHave) {
  Ticker ticker({.instructions_event = kInstructions}, 2);
  ticker.tick({{1, "x", "/a", 9, 1, 0, 10, 10}}, [](Tick& tick) { tick.busy_seconds = 0.5; });
  const Interval interval = ticker.tick({{1, "x", "/a", 900, 10, 0, 1000, 3000}}).value();
  EXPECT_EQ(usage_in(interval, "/a").cpu_seconds, 2);
}

}  // namespace
}  // namespace llc
