#include "incidents/waits.h"

#include "incidents/story.h"

namespace llc {

using testing::ElementsAre;
using testing::IsEmpty;

// /web has been well for ten minutes, in which it waited for that many seconds in each.
class WaitsTest : public testing::Test {
 protected:
  void begin(double calm_waiting) {
    totals_ = {.used = 600 * 0.3, .throttled = 0, .waiting = 600 * calm_waiting};
  }

  // Returns the causes that the incident had when it was reported as open.
  std::vector<Cause> pass(int seconds, const std::vector<Load>& loads, const CpuTimes& each) {
    std::vector<Cause> reported;
    for (int i = 0; i < seconds; ++i) {
      story_.pass(1, loads);
      totals_ = {totals_.used + each.used, *totals_.throttled + *each.throttled,
                 *totals_.waiting + *each.waiting};
      for (const WorkloadPtr& victim : story_.detector.victims()) {
        story_.detector.note_cpu_times(*victim, totals_);
      }
      for (const Incident& one : story_.detector.take_opened()) reported.push_back(one.cause);
      ever_blamed_ |= !story_.suspects().empty();
    }
    return reported;
  }

  Story story_ = Story::after_calm();
  CpuTimes totals_;
  bool ever_blamed_ = false;
};

TEST_F(WaitsTest, AQuotaIsTheCauseThoughANeighbourFits) {
  begin(0);
  EXPECT_THAT(pass(40, {kHurt.times(0.2), kBatch}, {0.08, 0.3, 0.3}),
              ElementsAre(Cause::throttled));
  EXPECT_EQ(story_.incident()->cause, Cause::throttled);
  EXPECT_FALSE(ever_blamed_);
  EXPECT_EQ(story_.incident()->top_missers.at(0).workload->path, "/batch");
}

TEST_F(WaitsTest, AQuotaThatCameWithANewCgroupIsTheCause) {
  totals_ = {.used = 0, .throttled = 0, .waiting = 0};
  EXPECT_THAT(pass(40, {kHurt.times(0.2), kBatch}, {0.08, 0.3, 0.3}),
              ElementsAre(Cause::throttled));
}

TEST_F(WaitsTest, HogsAreWaitingAndNotItsOwnWork) {
  begin(0.02);
  EXPECT_THAT(pass(40, {kHurt.times(0.2)}, {0.08, 0, 0.3}), ElementsAre(Cause::cpu_wait));
}

TEST_F(WaitsTest, WaitingThatItAlwaysHadHidesNoNeighbour) {
  begin(0.6);
  EXPECT_THAT(pass(40, {kHurt.times(0.2), kBatch}, {0.08, 0, 0.2}), ElementsAre(Cause::neighbor));
}

TEST_F(WaitsTest, AShortIncidentIsPutDownToWhatTheReadingsShowed) {
  const CpuTimes unhindered{0.08, 0, 0};
  for (const auto& [each, cause] : {std::pair(unhindered, Cause::neighbor),
                                    std::pair(CpuTimes{0.08, 0.3, 0.3}, Cause::throttled)}) {
    for (const int more_seconds : {1, 2, 3, 5}) {
      story_ = Story::after_calm();
      begin(0);
      for (int i = 0; i < 30 && !story_.incident(); ++i) pass(1, {kHurt.times(0.2), kBatch}, each);
      pass(more_seconds, {kHurt.times(0.2), kBatch}, each);
      pass(30, {kWell}, each);
      EXPECT_EQ(story_.ended.at(0).cause, cause) << more_seconds;
    }
  }
}

TEST_F(WaitsTest, ANeighbourThatPushesItIntoItsQuotaIsStillTheCause) {
  begin(0);
  EXPECT_THAT(pass(40, {kHurt, kBatch}, {0.4, 0.5, 0.5}), ElementsAre(Cause::neighbor));
}

TEST_F(WaitsTest, TheLostCpusAreTheSlowdownOfThoseThatItUses) {
  const auto lost_cpus = [&] {
    const std::vector<Loss> losses = story_.detector.findings().losses;
    const auto is_of_web = [](const Loss& loss) { return loss.workload->path == "/web"; };
    return std::ranges::find_if(losses, is_of_web)->lost_cpus;
  };
  begin(0);
  EXPECT_EQ(lost_cpus(), std::nullopt);
  pass(40, {kHurt, kBatch}, {.used = 6, .throttled = 0, .waiting = 0});
  EXPECT_NEAR(lost_cpus().value_or(0), 6 * kHurtCost, 0.01);
  story_.detector.note_cpu_times(*story_.workloads["/web"], std::nullopt);
  EXPECT_EQ(lost_cpus(), std::nullopt);
}

TEST_F(WaitsTest, NothingIsReadForAWorkloadWithoutAnIncident) {
  story_.pass(8, {kHurt, kBatch});
  EXPECT_THAT(story_.detector.victims(), IsEmpty());
}

TEST_F(WaitsTest, ACgroupThatCannotBeReadKeepsItsSuspect) {
  story_.pass(30, {kHurt.times(0.2), kBatch});
  story_.detector.note_cpu_times(*story_.workloads["/web"], std::nullopt);
  EXPECT_THAT(story_.suspects(), ElementsAre("/batch"));
  EXPECT_EQ(story_.detector.take_opened().size(), 1);
}

TEST(WaitShares, AreOfTheTimeInWhichItWantedToRun) {
  const WaitShares quota = shares_of({.used = 0.25, .throttled = 0.75, .waiting = 0.75}, 1);
  EXPECT_EQ(quota.throttled, 0.75);
  EXPECT_EQ(quota.cpu_wait, 0);
  const WaitShares threads = shares_of({.used = 4, .waiting = 0.5}, 8);
  EXPECT_EQ(threads.throttled, std::nullopt);
  EXPECT_EQ(threads.cpu_wait, 0.5);
  EXPECT_EQ(shares_of({.used = 0, .throttled = 0, .waiting = 0}, 1).cpu_wait, std::nullopt);
  EXPECT_FALSE(CpuTimes{.used = 1}.since({.used = 2}));
}

}  // namespace llc
