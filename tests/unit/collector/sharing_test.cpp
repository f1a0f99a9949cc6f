// What the daemon makes of counters that others take, or that lose their state.

#include <gmock/gmock.h>

#include "collector/resets.h"
#include "collector/turns.h"
#include "perf/host_plan.h"
#include "support/fixture_host.h"

namespace llc {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

// Each CPU's one event ran for that many milliseconds of a second.
CpuList displaced_among(const std::vector<int>& running, const Topology& topology = {},
                        const CpuList& tickless = {}, Duration turn = 4ms,
                        std::optional<int> cpu_with_room = {}) {
  std::vector<CpuTick> cpus;
  cpus.reserve(running.size());
  for (const int milliseconds : running) {
    cpus.push_back({.cpu = static_cast<int>(cpus.size()),
                    .events = {{.enabled = 1s, .running = milliseconds * 1ms}}});
  }
  mark_displaced(cpus, topology, tickless, turn, cpu_with_room);
  CpuList displaced;
  for (const CpuTick& cpu : cpus) {
    if (cpu.events[0].displaced) displaced.push_back(cpu.cpu);
  }
  return displaced;
}

static bool finds_reset(ResetDetector& detector, CpuTick cpu, std::span<const Event> events) {
  return detector.finds_reset(cpu, events);
}

TEST(Turns, OnlyThoseThatAllCpusTakeAlikeAreScaled) {
  EXPECT_THAT(displaced_among({500, 492, 504, 500}), IsEmpty());
  EXPECT_THAT(displaced_among({1000, 998, 1000, 0}), IsEmpty());
  EXPECT_THAT(displaced_among({1000, 420}), ElementsAre(1));
  EXPECT_THAT(displaced_among({1000, 985, 985, 985}), ElementsAre(1, 2, 3));
  EXPECT_THAT(displaced_among({975, 985, 980}), ElementsAre(0, 1, 2));
  EXPECT_THAT(displaced_among({500, 496, 300, 500}), ElementsAre(2));
  EXPECT_THAT(displaced_among({900, 700, 500, 890}), ElementsAre(0, 1, 2, 3));
}

TEST(Turns, LongOnesDifferMoreBetweenCpus) {
  EXPECT_THAT(displaced_among({540, 470}, {}, {}, 10ms), IsEmpty());
  EXPECT_THAT(displaced_among({540, 470}, {}, {}, 1ms), ElementsAre(0, 1));
}

TEST(Turns, EachKindOfCoreHasItsOwn) {
  const FixtureHost host;
  host.hybrid();
  EXPECT_THAT(displaced_among({1000, 1000, 750, 750}, read_topology(host.paths())), IsEmpty());
  EXPECT_THAT(displaced_among({500, 500, 500, 750}, {}, {3}), IsEmpty());
}

TEST(Turns, NoneAreFairOnAKindOfCpuWithACounterToSpare) {
  EXPECT_THAT(displaced_among({500, 500}, {}, {}, 4ms, 1), ElementsAre(0, 1));
  EXPECT_THAT(displaced_among({500}, {}, {}, 4ms, 0), ElementsAre(0));
  EXPECT_THAT(displaced_among({500, 500, 750}, {}, {2}, 4ms, 2), ElementsAre(2));
}

TEST(Resets, ShowAsAJumpOrAsSilenceWhileSampling) {
  const FixtureHost host;
  host.intel(0x55);
  const EventGroup pair = plan_events({}, host.paths()).pairs.at(0);
  const auto resets_in = [&](std::uint64_t period, const std::vector<std::uint64_t>& counts) {
    ResetDetector detector;
    std::vector<bool> found;
    for (const std::uint64_t count : counts) {
      const EventTick event{.count = count, .enabled = 1s, .running = 1s, .period = period};
      found.push_back(finds_reset(detector, {.events = {event, event}}, pair));
    }
    return found;
  };
  EXPECT_THAT(resets_in(0, {5'000'000'000, 0, std::uint64_t{1} << 47}), ElementsAre(0, 0, 1));
  // A counter that has never counted is not opened again and again.
  EXPECT_THAT(resets_in(10'007, {0, 9, 0, 0, 9}), ElementsAre(0, 0, 1, 0, 0));
}

TEST(Resets, ShowOnACountingCpuThatRunsNoInstruction) {
  const FixtureHost host;
  host.intel(0x55);
  const EventGroup work = plan_events({}, host.paths()).optional.at(0);
  ResetDetector detector;
  const auto was_reset = [&](std::uint64_t count, bool left_alone) {
    const EventTick event{.count = count, .enabled = 1s, .running = 1s, .left_alone = left_alone};
    return finds_reset(detector, {.events = {event, event}}, work);
  };
  EXPECT_FALSE(was_reset(900, false));
  EXPECT_FALSE(was_reset(0, true));
  EXPECT_TRUE(was_reset(0, false));
}

TEST(Resets, ShowWhenACounterStopsButNotWhenItNeverMoved) {
  const FixtureHost host;
  host.intel(0x55);
  const EventGroup work = plan_events({}, host.paths()).optional.at(0);
  ResetDetector detector;
  std::vector<bool> found;
  for (const bool is_moving : {false, false, true, false, false}) {
    const EventTick event{.count = 900, .enabled = 1s, .running = 1s, .is_moving = is_moving};
    found.push_back(finds_reset(detector, {.events = {event, event}}, work));
  }
  EXPECT_THAT(found, ElementsAre(0, 0, 0, 1, 0));
}

TEST(Resets, ShowAsATotalThatFalls) {
  const FixtureHost host;
  host.intel(0x55);
  const EventGroup work = plan_events({}, host.paths()).optional.at(0);
  const EventTick counting{.count = 900, .enabled = 1s, .running = 1s};
  CpuTick cpu{.events = {counting, {.enabled = 1s, .running = 1s, .fell = true}}};
  EXPECT_TRUE(ResetDetector().finds_reset(cpu, work));
}

TEST(Resets, ACounterThatNeverMovedIsUnreliable) {
  const FixtureHost host;
  host.intel(0x55);
  const EventGroup work = plan_events({}, host.paths()).optional.at(0);
  const auto is_reliable = [&](std::optional<bool> is_moving, std::uint64_t count = 900) {
    const EventTick event{.count = count, .enabled = 1s, .running = 1s, .is_moving = is_moving};
    CpuTick cpu{.events = {event, event}};
    ResetDetector().finds_reset(cpu, work);
    return cpu.events[0].reliable();
  };
  EXPECT_FALSE(is_reliable(false));
  EXPECT_TRUE(is_reliable(true));
  EXPECT_TRUE(is_reliable(std::nullopt));
  EXPECT_FALSE(is_reliable(std::nullopt, 0));
}

TEST(HostPlan, MeasuresTheCoresThatHaveAnL3) {
  const FixtureHost host;
  host.hybrid();
  host.remove("sys/devices/system/cpu/cpu3/cache/index1");
  const Plan plan = plan_for_host({}, Mode::count, host.paths());
  EXPECT_THAT(plan.skipped_cpus, ElementsAre(3));
  EXPECT_EQ(pair_level(plan.pairs.at(0)[0], plan.pairs.at(0)[1]), Level::l3);
  EXPECT_THAT(events_in_bytes_family(row_of(Role::misses).bytes_family, plan.pairs[0]),
              ElementsAre(kMisses));
}

}  // namespace
}  // namespace llc
