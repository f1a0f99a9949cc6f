// What the model serves when a tick could not measure everything, or not exactly.

#include <gmock/gmock.h>

#include "support/ticks.h"

namespace llc {
namespace {

using namespace std::chrono_literals;

const std::vector<Activity> kTwoWorkloads{{1, "a", "/a", 100, 50, 0}, {2, "b", "/b", 100, 10, 3}};

std::function<void(Tick&)> on_cpu(int cpu, std::function<void(EventTick&)> change) {
  return [cpu, change = std::move(change)](Tick& tick) {
    for (EventTick& event : tick.cpus[cpu].events) change(event);
  };
}

HitRatio ratio_in(const Ticker& ticker, const char* cgroup) {
  return ticker.cgroup(cgroup).value().windows.at(0).ratio.value();
}

}  // namespace

TEST(Gaps, AnUnmeasuredCpuLeavesNoPartialRate) {
  const auto starve = on_cpu(0, [](EventTick& event) { event.running = 0s; });
  const std::function<void(Tick&)> lose = [](Tick& tick) { tick.lacks_a_cpu = true; };
  for (const auto& spoil : {starve, lose}) {
    Ticker ticker({}, 4);
    ticker.tick({{1, "a", "/a", 100, 50, 0}, {1, "a", "/a", 100, 10, 3}});
    ticker.tick({{1, "a", "/a", 100, 10, 3}}, spoil);
    for (const SeriesFigures& series : {ticker.model.figures().host, *ticker.cgroup("/a")}) {
      EXPECT_EQ(series.windows[0].rates.value().references, 200);
      EXPECT_FALSE(series.windows[0].ratio || series.complete);
    }
    EXPECT_EQ(ticker.model.figures().events[kMisses].incomplete_seconds, 1);
  }
}

TEST(Gaps, AThrottledCpuSpoilsTheHostAndOnlyItsOwnWorkloads) {
  Ticker ticker({}, 4);
  ticker.tick(kTwoWorkloads);
  ticker.tick(kTwoWorkloads, on_cpu(0, [](EventTick& event) { event.throttled = true; }));
  const Figures figures = ticker.model.figures();
  EXPECT_FALSE(figures.host.complete || ticker.cgroup("/a")->complete ||
               figures.cpus.at(0).complete);
  EXPECT_TRUE(ticker.cgroup("/b")->complete && figures.cpus.at(3).complete);
  EXPECT_EQ(ratio_in(ticker, "/b").value, 0.9);
  EXPECT_EQ(figures.host.windows[0].rates->references, 200);
}

TEST(Gaps, WhereEveryTaskIsListedAStarvedOrDisplacedCpuSparesTheOthers) {
  const std::vector<std::function<void(EventTick&)>> losses{
      [](EventTick& event) { event.running = 0s; },
      [](EventTick& event) {
        event.running = 420ms;
        event.displaced = true;
      }};
  for (const auto& lose : losses) {
    Ticker ticker({}, 4);
    ticker.tick(kTwoWorkloads);
    const auto interval = ticker.tick(kTwoWorkloads, [&](Tick& tick) {
      tick.lists_every_task = true;
      on_cpu(0, lose)(tick);
    });
    EXPECT_FALSE(ticker.model.figures().host.complete || ticker.cgroup("/a")->complete);
    EXPECT_EQ(ticker.cgroup("/a")->totals[kReferences], 100);
    EXPECT_TRUE(ticker.cgroup("/b")->complete);
    EXPECT_EQ(ratio_in(ticker, "/b").value, 0.9);
    EXPECT_EQ(ratio_in(ticker, "/b").margin, 0);
    ASSERT_EQ(interval.value().rows.size(), 2);
    for (const Usage& row : interval->rows) EXPECT_EQ(row.measured, row.workload->path == "/b");
  }
}

TEST(Gaps, ABriefLossOfTheCountersWidensALightTasksMargin) {
  Ticker ticker;
  ticker.tick({{1, "a", "/a", 1'000'000, 500'000}, {2, "vm", "/vm", 100, 0}},
              on_cpu(0, [](EventTick& event) { event.running = 997ms; }));
  EXPECT_EQ(ratio_in(ticker, "/vm").margin, 1);
}

TEST(Gaps, WithoutCacheEventsTheSeriesGoToThoseWithMostCycles) {
  Ticker ticker(
      {.limits = {.cgroups = 1}, .instructions_event = kInstructions, .has_stand_ins = false});
  ticker.tick({{1, "a", "/a", 0, 0, 0, 5, 5},
               {2, "b", "/b", 0, 0, 0, 5, 900},
               {3, "c", "/c", 0, 0, 0, 5, 5}});
  EXPECT_TRUE(ticker.cgroup("/b"));
}

TEST(Gaps, AnotherEventThatStopsOnOneCpuIsIncompleteUntilItCountsAgain) {
  Model model({}, 3, {});
  const EventTick good{.count = 10, .enabled = 1s, .running = 1s};
  EventTick throttled = good;
  throttled.throttled = true;
  Time now;
  const auto instructions_after = [&](const EventTick& on_cpu_1) {
    model.add({.end = now += 1s,
               .length = 1s,
               .events = 3,
               .cpus = {{0, 0, {good, good, good}}, {1, 0, {good, good, on_cpu_1}}}},
              {});
    EXPECT_TRUE(model.figures().host.complete && model.figures().events[kMisses].complete);
    return model.figures().events[2];
  };
  EXPECT_TRUE(instructions_after(good).complete);
  EXPECT_FALSE(instructions_after(throttled).complete);
  EXPECT_FALSE(instructions_after({}).complete);
  const EventHealth again = instructions_after(good);
  EXPECT_TRUE(again.complete);
  EXPECT_EQ(again.incomplete_seconds, 2);
}

TEST(Gaps, OnlyAnExactRatioHasAMarginOfZeroAndTheMarginReturnsToZero) {
  const std::vector<std::function<void(EventTick&)>> causes{
      [](EventTick& event) { event.period = 101; }, [](EventTick& event) { event.table_full = 1; },
      [](EventTick& event) { event.period = event.period_change = 1; }};
  for (const auto& cause : causes) {
    Ticker ticker({}, 4);
    ticker.tick(kTwoWorkloads);
    EXPECT_EQ(ratio_in(ticker, "/a").margin, 0);
    // Nobody knows whether /a also ran on CPU 3, and went unseen there.
    ticker.tick(kTwoWorkloads, on_cpu(3, cause));
    EXPECT_GT(ratio_in(ticker, "/a").margin, 0);
    EXPECT_EQ(ticker.model.figures().host.windows[0].ratio->margin, 0);
    for (int second = 0; second < 10; ++second) ticker.tick(kTwoWorkloads);
    EXPECT_EQ(ratio_in(ticker, "/a").margin, 0);
  }
}

TEST(Gaps, AMultiplexedRatioHasAMargin) {
  Ticker ticker({}, 4);
  ticker.tick(kTwoWorkloads, on_cpu(0, [](EventTick& event) { event.running = 400ms; }));
  // It saw 100 slices of 4 ms, at a miss ratio of a half: 1.96 × √(0.25 × 0.6 / 100).
  EXPECT_NEAR(ratio_in(ticker, "/a").margin, 0.076, 0.001);
  EXPECT_GT(ticker.model.figures().host.windows[0].ratio->margin, 0);
  // /b may have run on CPU 0 too, just while the counters there stood still.
  EXPECT_GT(ratio_in(ticker, "/b").margin, 0);
}

TEST(Gaps, WhereEveryTaskIsListedOnlyThoseOfASampledCpuGetAMargin) {
  Ticker ticker({}, 4);
  std::vector<Activity> activities = kTwoWorkloads;
  activities.push_back({3, "c", "/c", 100, 50, 0});
  activities.push_back({3, "c", "/c", 0, 0, 3});
  activities.push_back({4, "d", "/d", 0, 0, 3});
  ticker.tick(activities, [](Tick& tick) {
    tick.lists_every_task = true;
    for (EventTick& event : tick.cpus[3].events) event.period = 11;
  });
  EXPECT_EQ(ratio_in(ticker, "/a").margin, 0);
  EXPECT_DOUBLE_EQ(ratio_in(ticker, "/c").margin, 0.3);
  EXPECT_FALSE(ticker.cgroup("/d"));
}

TEST(Gaps, TheMarginHoldsTheTruthWhenAFullTableLosesABystandersMisses) {
  Ticker ticker;
  ticker.tick({{.references = 600, .misses = 0}},
              on_cpu(0, [](EventTick& event) { event.table_full = 300; }));
  const HitRatio ratio = ratio_in(ticker, "/a");
  EXPECT_LE(ratio.value - ratio.margin, 1 - 300.0 / 900);
}

TEST(Gaps, ACpuIsExactOnlyIfItWasCountedDuringTheWholeInterval) {
  Ticker ticker({.interval = 3s, .windows = {}}, 2);
  ticker.tick({}, on_cpu(1, [](EventTick& event) { event.period = 1; }));
  ticker.idle(2);
  EXPECT_EQ(ticker.model.figures().cpus.at(0).exact, true);
  EXPECT_EQ(ticker.model.figures().cpus.at(1).exact, false);
  ticker.idle(1);
  EXPECT_EQ(ticker.model.figures().cpus.at(1).exact, true);
}

}  // namespace llc
