#include "collector/sample_engine.h"

#include "collector/fake_kernel.h"

namespace llc {

using SampleEngineTest = EngineTest;

TEST_F(SampleEngineTest, StartsAtAPeriodThatTheKernelCannotThrottle) {
  set_sample_limit(1000);
  const auto engine = sample_engine();
  attach_all(*engine);
  EXPECT_EQ(table.method(0), LLC_SAMPLING);
  EXPECT_EQ(kernel.periods.at(groups[0].fd(kMisses)),
            1'000'003);  // the first prime from 1e9 / 1000
  EXPECT_TRUE(kernel.enabled.contains(groups[0].fd(0)));
}

TEST_F(SampleEngineTest, ATickHasTheCountsAndTheFixedPeriod) {
  const auto engine = sample_engine({.period = 500});
  attach_all(*engine);
  queue(groups[0].fd(0), 9000, 1, 1);
  tick(*engine);
  EXPECT_EQ(ticks[0][kMisses].count, 4500);
  EXPECT_EQ(ticks[0][kMisses].period, 500);
  EXPECT_TRUE(ticks[0][kMisses].reliable());
}

TEST_F(SampleEngineTest, AThrottledLeaderSpoilsItsWholeGroupAndDoublesItsPeriods) {
  const auto engine = sample_engine();
  attach_all(*engine);
  kernel.write_record(groups[0].fd(0), PERF_RECORD_THROTTLE);
  kernel.write_record(groups[0].fd(0), PERF_RECORD_UNTHROTTLE);
  for (const CounterGroup& group : groups) queue(group.fd(0), 10, 1, 1);
  tick(*engine);
  EXPECT_EQ(ticks[0][kReferences].throttles, 1);
  EXPECT_TRUE(ticks[0][kMisses].throttled);
  EXPECT_GE(kernel.periods.at(groups[0].fd(kMisses)), 2 * 10'007);
  EXPECT_FALSE(ticks[1][kMisses].throttled);
  EXPECT_EQ(kernel.periods.at(groups[1].fd(kMisses)), 10'007);

  tick(*engine);
  EXPECT_FALSE(ticks[0][kMisses].throttled);
}

TEST_F(SampleEngineTest, AGroupIsStartedAgainIfAMemberStaysThrottled) {
  const auto engine = sample_engine({.period = 500});
  attach_all(*engine);
  for (const CounterGroup& group : groups) {
    kernel.write_record(group.fd(kMisses), PERF_RECORD_THROTTLE);
  }
  kernel.write_record(groups[1].fd(kMisses), PERF_RECORD_UNTHROTTLE);
  kernel.enabled = {groups[0].fd(0), groups[1].fd(0)};
  kernel.started.clear();
  tick(*engine);
  EXPECT_THAT(kernel.started, testing::ElementsAre(groups[0].fd(0)));
}

TEST_F(SampleEngineTest, ATriggerThatLosesItsCounterIsTurnedOffAndItsGroupIsLeftOut) {
  groups[0].set_trigger(kMisses, open_counter());
  const int trigger = groups[0].sampling_fd(kMisses);
  const auto engine = sample_engine();
  attach_all(*engine);
  queue(trigger, 0, 1, 1);
  tick(*engine);
  EXPECT_TRUE(kernel.enabled.contains(trigger));
  EXPECT_FALSE(ticks[0][kMisses].displaced);

  queue(trigger, 0, 3, 2);
  tick(*engine);
  EXPECT_FALSE(kernel.enabled.contains(trigger));
  EXPECT_TRUE(ticks[0][kMisses].displaced);
}

}  // namespace llc
