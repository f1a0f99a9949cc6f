#include "collector/count_engine.h"

#include "collector/fake_kernel.h"

namespace llc {

using testing::ElementsAre;
using CountEngineTest = EngineTest;

TEST_F(CountEngineTest, HandsEachCounterToItsSlotAndTakesItBack) {
  const auto engine = count_engine();
  attach_all(*engine);
  EXPECT_EQ(kernel.slots.at(3), groups[1].fd(kMisses));
  EXPECT_THAT(kernel.enabled, ElementsAre(groups[0].fd(0), groups[1].fd(0)));
  EXPECT_EQ(table.method(1), LLC_COUNTING);
  engine->detach(groups[1]);
  EXPECT_THAT(kernel.slots, ElementsAre(testing::Key(0), testing::Key(1)));
  EXPECT_EQ(table.method(1), LLC_OFF);
}

TEST_F(CountEngineTest, FlushesABusyCpuAndTakesAnIdleOnesCountsFromItsLastSwitch) {
  const auto engine = count_engine();
  attach_and_warm_up(*engine);
  cpus[1].idle = 1;
  table.meter(0, kMisses).count = 70;
  table.meter(1, kMisses).count = 5;
  EXPECT_EQ(tick(*engine), kCpus);
  EXPECT_THAT(kernel.flushed, ElementsAre(0));
  EXPECT_EQ(ticks[0][kMisses].count, 70);
  EXPECT_EQ(ticks[1][kMisses].count, 5);
  EXPECT_TRUE(ticks[1][kMisses].left_alone && ticks[1][kMisses].reliable());
}

TEST_F(CountEngineTest, FlushesAnIdleCpuThatWasMultiplexedOrMadeManyReferences) {
  const auto engine = count_engine();
  attach_and_warm_up(*engine);
  cpus[0].idle = cpus[1].idle = 1;
  table.meter(1, kReferences).count = 1'000'000'000;
  tick(*engine);
  EXPECT_THAT(kernel.flushed, testing::IsEmpty());
  table.meter(0, kReferences).stopped_ns = 1000;
  tick(*engine);
  EXPECT_THAT(kernel.flushed, ElementsAre(0, 1));
}

TEST_F(CountEngineTest, FindsACounterDeadWhenItsTimeStandsStill) {
  const auto engine = count_engine();
  attach_and_warm_up(*engine);
  dead = {1};
  queue(groups[1].fd(0), 0, 1, 1);
  EXPECT_THAT(tick(*engine), ElementsAre(0));
}

TEST_F(CountEngineTest, NoticesACountBelowWhatHasBeenCharged) {
  const auto engine = count_engine();
  attach_and_warm_up(*engine);
  table.meter(0, kMisses).count = table.meter(0, kMisses).charged = 70;
  table.meter(1, kMisses).count = 5;
  table.meter(1, kMisses).charged = 70;
  tick(*engine);
  EXPECT_FALSE(ticks[0][kMisses].fell);
  EXPECT_TRUE(ticks[1][kMisses].fell);
}

TEST_F(CountEngineTest, NoticesACountThatFallsBetweenTwoReads) {
  kernel.reads_times = false;
  const auto engine = count_engine();
  attach_and_warm_up(*engine);
  std::uint64_t seconds = 100;
  for (const auto& [count, fell] : {std::pair(800, false), {800, false}, {5, true}}) {
    ++seconds;
    queue(groups[0].fd(0), count, seconds, seconds);
    tick(*engine);
    EXPECT_EQ(ticks[0][kReferences].fell, fell);
  }
}

TEST_F(CountEngineTest, ReportsAFailedFlushUnlessTheCpuHasGoneOffline) {
  const auto engine = count_engine();
  attach_and_warm_up(*engine);
  for (const auto& [error, reported] : {std::pair(EPERM, EPERM), {ENXIO, 0}}) {
    kernel.flush_error = error;
    tick(*engine);
    EXPECT_EQ(flush_error, reported);
  }
}

TEST_F(CountEngineTest, ReadsTheCountersItselfWhereTheProgramsCannotReadTimes) {
  kernel.reads_times = false;
  const auto engine = count_engine();
  attach_and_warm_up(*engine);
  queue(groups[0].fd(0), 800, 5, 2);
  tick(*engine);
  EXPECT_EQ(ticks[0][kReferences].scaled(ticks[0][kReferences].count), 3200);
}

}  // namespace llc
