#include <gmock/gmock.h>

#include "support/ticks.h"

namespace llc {
namespace {

using testing::DoubleEq;
using testing::Each;
using testing::ElementsAre;
using testing::Optional;

const ModelSettings kWithCycles{.instructions_event = kInstructions};

Activity executing(std::uint32_t pid, const std::string& name, std::uint64_t instructions,
                   std::uint64_t cycles, int cpu = 0) {
  return {pid, name, "/" + name, 100, 10, cpu, instructions, cycles};
}

std::optional<double> latest_ipc(const std::optional<SeriesFigures>& series) {
  return series.value().instructions_per_cycle.at(0);
}

}  // namespace

TEST(InstructionsPerCycle, AreARatioOfSumsInEachScopeAndWindow) {
  Ticker ticker(kWithCycles);
  for (int i = 0; i < 10; ++i) ticker.tick({executing(1, "a", 3000, 1000)});
  for (int i = 0; i < 10; ++i) {
    ticker.tick({executing(1, "a", 1000, 4000), executing(2, "b", 9000, 1000)});
  }
  EXPECT_THAT(ticker.cgroup("/a")->instructions_per_cycle, ElementsAre(0.25, 0.8, 0.8));
  EXPECT_EQ(latest_ipc(ticker.process("b")), 9);
  EXPECT_EQ(latest_ipc(ticker.model.figures().host), 2);
  ticker.idle(10);
  EXPECT_THAT(ticker.cgroup("/a")->instructions_per_cycle, ElementsAre(std::nullopt, 0.8, 0.8));
}

TEST(InstructionsPerCycle, AreAbsentIfNotCounted) {
  Ticker ticker;
  ticker.tick({executing(1, "a", 3000, 1000)});
  EXPECT_THAT(ticker.cgroup("/a")->instructions_per_cycle,
              testing::AllOf(testing::SizeIs(3), Each(std::nullopt)));
}

TEST(InstructionsPerCycle, LeaveOutATickInWhichACpuDidNotCountThem) {
  Ticker ticker(kWithCycles, 2);
  const std::vector both{executing(1, "a", 3000, 1000, 0), executing(1, "a", 1000, 1000, 1)};
  ticker.tick(both);
  ticker.tick(both, [](Tick& tick) { tick.cpus[1].events[kCycles].running = {}; });
  EXPECT_FALSE(latest_ipc(ticker.cgroup("/a")));
  EXPECT_FALSE(latest_ipc(ticker.model.figures().host));
  EXPECT_TRUE(ticker.cgroup("/a")->windows[0].ratio);
  ticker.tick(both);
  EXPECT_EQ(latest_ipc(ticker.cgroup("/a")), 2);
}

TEST(InstructionsPerCycle, NeedEnoughSamplesOnlyOnACpuThatSamples) {
  Ticker ticker(kWithCycles, 2);
  ticker.tick({executing(1, "busy", 600'000, 300'000), executing(2, "thin", 6000, 3000),
               executing(3, "exact", 60, 30, 1)},
              [](Tick& tick) {
                tick.lists_every_task = true;
                for (EventTick& event : tick.cpus[0].events) event.period = 1000;
              });
  EXPECT_THAT(latest_ipc(ticker.cgroup("/busy")), Optional(DoubleEq(2)));
  EXPECT_FALSE(latest_ipc(ticker.cgroup("/thin")));
  EXPECT_EQ(latest_ipc(ticker.cgroup("/exact")), 2);
  EXPECT_EQ(latest_ipc(ticker.model.figures().host), 2);
}

}  // namespace llc
