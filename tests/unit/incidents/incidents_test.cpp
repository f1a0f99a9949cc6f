// When an incident opens and ends, and what it costs.

#include <malloc.h>

#include <cmath>

#include "incidents/story.h"

namespace llc {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(Incident, HasTheTrueStartEndAndCost) {
  Story story = Story::after_calm();
  story.pass(15, {kHurt, kBatch});
  ASSERT_THAT(story.suspects(), ElementsAre("/batch"));
  story.pass(285, {kHurt, kBatch});
  const Findings findings = story.detector.findings();
  EXPECT_FALSE(findings.open.at(0).end);
  EXPECT_NEAR(*findings.open.at(0).slowdown, kHurtCost, 0.001);
  const auto loss = std::ranges::find(findings.losses, story.workloads["/web"], &Loss::workload);
  EXPECT_NEAR(loss->lost_cycles / (kHurt.cycles() - kWell.cycles()), 300, 0.1);

  story.pass(15, {kWell});
  EXPECT_THAT(story.open(), IsEmpty());
  ASSERT_EQ(story.ended.size(), 1);
  const Incident& incident = story.ended[0];
  EXPECT_EQ(incident.start, 600);
  EXPECT_EQ(incident.end, 900);
  EXPECT_EQ(incident.cause, Cause::neighbor);
  EXPECT_NEAR(*incident.cost, kHurtCost, 0.001);
  EXPECT_NEAR(*incident.usual_hit_ratio, 0.95, 0.001);
  EXPECT_NEAR(incident.hit_ratio->value, 0.75, 0.001);
}

TEST(Incident, ASteadyServiceIsJudgedAfterHalfAMinute) {
  Story story;
  story.pass(20, {kWell});
  EXPECT_EQ(story.detector.findings().learning, 1);
  EXPECT_THAT(story.detector.findings().losses, IsEmpty());
  story.pass(10, {kWell});
  EXPECT_EQ(story.detector.findings().judged, 1);
  story.pass(15, {kHurt, kBatch});
  EXPECT_THAT(story.suspects(), ElementsAre("/batch"));
}

TEST(Incident, AFallInTheHitRatioThatCostsLittleIsNone) {
  Story story;
  story.pass(600, {{.cgroup = "/web", .miss_cycles = 2}});
  story.pass(600, {{.cgroup = "/web", .hit_ratio = 0.2, .miss_cycles = 2}, kBatch});
  EXPECT_EQ(story.incidents(), 0);
}

TEST(Incident, ASmallFallThatCostsStaysOneForHours) {
  const Load search{.cgroup = "/web", .references = 2e7, .hit_ratio = 0.996};
  Load slowed = search;
  slowed.hit_ratio = 0.954;
  Story story;
  story.pass(300, {search});
  story.pass(4 * 3600, {slowed, kBatch});
  EXPECT_THAT(story.ended, IsEmpty());
  ASSERT_THAT(story.suspects(), ElementsAre("/batch"));
  EXPECT_NEAR(*story.incident()->cost, 1 - search.cycles() / slowed.cycles(), 0.001);
}

TEST(Incident, BriefDipsDoNotAddUp) {
  Story story = Story::after_calm();
  for (int dip = 0; dip < 30; ++dip) {
    story.pass(3, {{.cgroup = "/web", .hit_ratio = 0.1}, kBatch});
    story.pass(20, {kWell});
  }
  EXPECT_EQ(story.incidents(), 0);
}

TEST(Incident, AWorkloadsOwnPhasesAndLoadAreNone) {
  const Load dear{.cgroup = "/web", .references = 4e7, .hit_ratio = 0.6};
  Story story = Story::after_calm();
  for (int round = 0; round < 10; ++round) {
    story.pass(100, {dear, kBatch});
    story.pass(100, {kWell.times(0.2 + round / 5.0)});
  }
  EXPECT_EQ(story.incidents(), 0);

  Load dearer = dear;
  dearer.hit_ratio = 0.4;
  story.pass(60, {dearer, kBatch.times(4)});
  ASSERT_THAT(story.suspects(), ElementsAre("/batch"));
  EXPECT_NEAR(*story.incident()->cost, 1 - dear.cycles() / dearer.cycles(), 0.001);
}

TEST(Incident, AMoodyWorkloadNeedsMoreThanItsMoods) {
  const auto mood = [](int second) {
    return Load{.cgroup = "/web", .busy_cycles = 0.55 + 0.06 * std::sin(second / 20.0)};
  };
  Story story;
  for (int second = 0; second < 600; ++second) story.pass(1, {mood(second)});
  const std::size_t at_first = story.incidents();
  for (int second = 600; second < 4000; ++second) story.pass(1, {mood(second)});
  EXPECT_EQ(story.incidents(), at_first);
  story.pass(60, {{.cgroup = "/web", .hit_ratio = 0.5}, kBatch});
  EXPECT_THAT(story.suspects(), ElementsAre("/batch"));
}

TEST(Incident, AColdRestartDoesNotHideTheNextNeighbour) {
  Story story = Story::after_calm();
  story.pass(60, {{.cgroup = "/web", .hit_ratio = 0.05}});
  story.pass(200, {kWell});
  story.pass(60, {{.cgroup = "/web", .hit_ratio = 0.85}, kBatch});
  EXPECT_THAT(story.suspects(), ElementsAre("/batch"));
}

TEST(Incident, AVictimThatWorksInBurstsHasOneAndIsNotWellBetweenThem) {
  Story story;
  for (int burst = 0; burst < 30; ++burst) {
    story.pass(4, {kWell});
    story.pass(16, {});
  }
  for (int burst = 0; burst < 15; ++burst) {
    story.pass(4, {kHurt, kBatch});
    story.pass(16, {kBatch});
    if (burst >= 2) {
      EXPECT_FALSE(story.incident().value().recovered) << burst;
    }
  }
  EXPECT_THAT(story.ended, IsEmpty());
  EXPECT_THAT(story.suspects(), ElementsAre("/batch"));
  EXPECT_NEAR(*story.incident()->cost, kHurtCost, 0.001);
}

TEST(Incident, TheRecentCostFollowsAChange) {
  const Load worse{.cgroup = "/web", .hit_ratio = 0.35};
  Story story = Story::after_calm();
  story.pass(1800, {kHurt, kBatch});
  story.pass(240, {worse, kBatch.times(3)});
  const Incident incident = story.incident().value();
  EXPECT_NEAR(*incident.recent_cost, 0.5, 0.01);
  const double cycles = 1800 * kHurt.cycles() + 240 * worse.cycles();
  EXPECT_NEAR(*incident.cost, 1 - 2040 * kWell.cycles() / cycles, 0.001);
}

TEST(Incident, ADaemonThatWakesNowAndThenIsNotJudged) {
  Story story;
  for (int run = 0; run < 100; ++run) {
    story.pass(1, {run < 80 ? kWell : kHurt});
    story.pass(100, {kBatch});
  }
  EXPECT_EQ(story.incidents(), 0);
  EXPECT_EQ(story.detector.findings().losses.size(), 1);
}

TEST(Incident, ANearlyIdleDaemonIsNotJudged) {
  for (const double min_cpu : {0.02, 0.001}) {
    Story story({.min_cpu = min_cpu});
    story.pass(600, {kWell.times(0.01)});
    story.pass(60, {kHurt.times(0.01), kBatch});
    EXPECT_EQ(story.incidents(), min_cpu == 0.02 ? 0 : 1);
  }
}

TEST(Incident, NeedsTheMinimumCost) {
  for (const double min_cost : {0.2, 0.3}) {
    Story story({.min_cost = min_cost});
    story.pass(600, {kWell});
    story.pass(60, {kHurt, kBatch});
    EXPECT_EQ(story.incidents(), min_cost < kHurtCost ? 1 : 0);
  }
}

TEST(Incident, TheDearestComesFirst) {
  const auto service = [](const char* cgroup, double hit_ratio) {
    return Load{cgroup, 1e7, hit_ratio};
  };
  Story story;
  story.pass(60, {service("/a", 0.95), service("/b", 0.95), service("/c", 0.95)});
  story.pass(60, {service("/a", 0.8), service("/b", 0.5), service("/c", 0.7), kBatch});
  std::vector<std::string> victims;
  for (const Incident& incident : story.open()) victims.push_back(incident.workload->path);
  EXPECT_THAT(victims, ElementsAre("/b", "/c", "/a"));
}

TEST(Incident, ARecoveryShowsWithinSeconds) {
  Story story = Story::after_calm();
  story.pass(300, {kHurt, kBatch});
  story.pass(3, {kWell});
  EXPECT_TRUE(story.incident().value().recovered);
  EXPECT_NEAR(*story.incident()->slowdown, 0, 0.001);
  story.pass(3, {kHurt, kBatch});
  EXPECT_FALSE(story.incident().value().recovered);
  EXPECT_THAT(story.ended, IsEmpty());
}

TEST(Incident, ALastingSlowdownWithoutASuspectBecomesUsual) {
  Story story = Story::after_calm();
  story.pass(590, {kHurt});
  EXPECT_TRUE(story.incident());
  story.pass(600, {kHurt});
  EXPECT_THAT(story.open(), IsEmpty());
  story.pass(60, {{.cgroup = "/web", .hit_ratio = 0.4}, kBatch});
  ASSERT_THAT(story.suspects(), ElementsAre("/batch"));
  EXPECT_NEAR(*story.incident()->usual_hit_ratio, 0.75, 0.001);
}

TEST(Incident, WithoutCyclesItGoesByMissesAndHasNoCost) {
  Story story;
  story.has_cycles = false;
  story.pass(600, {kWell});
  story.pass(60, {kHurt, kBatch});
  ASSERT_THAT(story.suspects(), ElementsAre("/batch"));
  EXPECT_FALSE(story.incident()->cost);
  EXPECT_FALSE(story.incident()->slowdown);
  EXPECT_NEAR(story.incident()->hit_ratio->value, 0.75, 0.001);
  EXPECT_THAT(story.detector.findings().losses, IsEmpty());
}

TEST(Incident, CyclesThatGoMissingAreWaitedForAndThenDoneWithout) {
  Story story = Story::after_calm();
  story.has_cycles = false;
  story.pass(60, {kWell});
  EXPECT_EQ(story.detector.findings().judged, 0);
  story.has_cycles = true;
  story.pass(1, {kWell});
  EXPECT_EQ(story.detector.findings().judged, 1);
  story.has_cycles = false;
  story.pass(200, {kWell});
  EXPECT_EQ(story.detector.findings().judged, 1);
  EXPECT_EQ(story.incidents(), 0);
}

TEST(Incident, AGapCostsNothingAndALongOneEndsIt) {
  Story story = Story::after_calm();
  story.pass(60, {kHurt, kBatch});
  story.now += 30;
  story.pass(60, {kHurt, kBatch});
  EXPECT_THAT(story.ended, IsEmpty());
  EXPECT_NEAR(*story.incident().value().cost, kHurtCost, 0.001);
  EXPECT_THAT(story.detector.skip_to(story.now + 60), IsEmpty());
  EXPECT_FALSE(story.incident().value().slowdown);
  EXPECT_EQ(story.detector.skip_to(story.now + 200).at(0).end, story.now);
}

TEST(Incident, EndsWhenTheVictimStops) {
  Story story = Story::after_calm();
  story.pass(60, {kHurt, kBatch});
  story.pass(kWindowSeconds, {kBatch});
  EXPECT_EQ(story.ended.at(0).end, 660);
}

TEST(Incident, IsTheSameAtAnyInterval) {
  for (const double seconds : {0.1, 0.25, 1.0, 5.0, 15.0, 60.0}) {
    Story story;
    for (int step = 1; step * seconds <= 900; ++step) {
      Interval interval{.end = step * seconds, .seconds = seconds};
      const bool is_calm = interval.end < 600 + seconds / 2;
      for (const Load& load : is_calm ? std::vector{kWell} : std::vector{kHurt, kBatch}) {
        interval.rows.push_back(story.usage_of(load.times(seconds)));
      }
      EXPECT_THAT(story.detector.add(interval), IsEmpty());
    }
    ASSERT_THAT(story.suspects(), ElementsAre("/batch")) << seconds;
    EXPECT_NEAR(story.incident()->start, 600, 0.01) << seconds;
    EXPECT_NEAR(*story.incident()->cost, kHurtCost, 0.001) << seconds;
  }
}

TEST(Incident, OnlyTheLatestHundredThatEndedAreKept) {
  Story story = Story::after_calm();
  for (int run = 0; run < 105; ++run) {
    story.pass(30, {kHurt, kBatch});
    story.pass(200, {kWell});
  }
  ASSERT_EQ(story.ended.size(), 105);
  const std::vector<Incident> kept = story.detector.findings().ended;
  ASSERT_EQ(kept.size(), 100);
  EXPECT_EQ(kept.front().start, story.ended.back().start);
}

ReviseWorkload setting(bool Workload::* flag, const std::string& path) {
  return [=](const WorkloadPtr& old) {
    Workload workload = *old;
    workload.*flag = old->path == path;
    return std::make_shared<const Workload>(workload);
  };
}

TEST(Incident, AnIgnoredWorkloadHasNoneButCanBeASuspect) {
  Story story = Story::after_calm({{"/other-victim"}});
  const std::vector<Load> loads{kHurt, {"/other-victim", 1e7, 0.75}, kBatch};
  story.workloads["/batch"] =
      std::make_shared<const Workload>(Workload{.path = "/batch", .ignored = true});
  story.pass(60, loads);
  ASSERT_EQ(story.open().size(), 2);
  const ReviseWorkload ignore = setting(&Workload::ignored, "/other-victim");
  story.detector.revise_workloads(ignore);
  story.workloads["/other-victim"] = ignore(story.workloads["/other-victim"]);
  story.pass(120, loads);
  EXPECT_EQ(story.open().size(), 1);
  EXPECT_THAT(story.suspects(), ElementsAre("/batch"));
}

TEST(Incident, AnExcludedWorkloadIsNoLongerNamedAnywhere) {
  Story story = Story::after_calm();
  story.pass(60, {kHurt, kBatch});
  story.pass(300, {kWell});
  story.pass(60, {kHurt, kBatch});
  story.detector.revise_workloads(setting(&Workload::excluded, "/batch"));
  Findings findings = story.detector.findings();
  for (const Incident& incident : {findings.open.at(0), findings.ended.at(0)}) {
    EXPECT_EQ(incident.cause, Cause::unknown);
    EXPECT_THAT(incident.suspects, IsEmpty());
    EXPECT_THAT(incident.top_missers, IsEmpty());
  }
  story.detector.revise_workloads(setting(&Workload::excluded, "/web"));
  findings = story.detector.findings();
  EXPECT_EQ(findings.open.size() + findings.ended.size() + findings.losses.size(), 0);
}

TEST(Incident, NoCountsMakeAFigureThatIsOutOfRange) {
  std::mt19937 random(1);
  const auto any_count = [&] {
    constexpr std::array kCounts{0.0, 1.0, 1e3, 1e7, 1e9, 3e9, 1.8e19};
    return kCounts.at(random() % kCounts.size());
  };
  const auto is_share = [](std::optional<double> value) {
    return !value || (*value >= 0 && *value <= 1);
  };
  std::size_t incidents = 0;
  for (int host = 0; host < 60; ++host) {
    Story story;
    story.has_cycles = host % 4 != 0;
    story.pass(40, {kWell, kBatch});
    for (int stretch = 0; stretch < 12; ++stretch) {
      Interval interval{.seconds = 1, .rows = {story.usage_of(kHurt), story.usage_of(kBatch)}};
      Usage& row = interval.rows[random() % 2];
      for (Count* count : {&row.references, &row.misses, &row.instructions, &row.cycles}) {
        if (random() % 3 == 0) *count = {any_count(), random() % 2 == 0 ? 0 : any_count()};
      }
      for (auto seconds = random() % 30; seconds > 0; --seconds) {
        interval.end = ++story.now;
        story.detector.add(interval);
      }
      const Findings findings = story.detector.findings();
      for (const Loss& loss : findings.losses) {
        ASSERT_TRUE(is_share(loss.slowdown) && std::isfinite(loss.lost_cycles)) << host;
      }
      for (const Incident& one : findings.open) {
        ++incidents;
        ASSERT_TRUE(is_share(one.cost) && is_share(one.usual_hit_ratio)) << host;
        for (const Suspect& suspect : one.suspects) ASSERT_TRUE(is_share(suspect.score)) << host;
        for (const TopMisser& top : one.top_missers) ASSERT_TRUE(is_share(top.share)) << host;
      }
    }
  }
  EXPECT_GT(incidents, 100);
}

TEST(Incident, AShortJobThatRunsEveryMinuteComesToBeJudged) {
  Story story;
  for (int minute = 0; minute < 20; ++minute) {
    story.pass(57, {});
    story.pass(3, {kWell.times(3)});
  }
  EXPECT_EQ(story.detector.findings().judged, 1);
}

// The sanitizers have an allocator of their own.
#ifndef LLC_SANITIZED
TEST(Incident, TheDetectorForgetsWorkloadsThatHaveGone) {
  Story story;
  const auto run_jobs = [&](int first) {
    for (int job = first; job < first + 1000; ++job) {
      story.pass(2, {kWell, {"/job-" + std::to_string(job)}});
      story.workloads.clear();
    }
    return static_cast<double>(mallinfo2().uordblks);
  };
  const double before = run_jobs(10'000);
  EXPECT_NEAR(run_jobs(20'000), before, 16384);
}

TEST(Incident, AStormOfShortJobsIsForgottenAfterAboutAMinute) {
  Story story = Story::after_calm();
  const std::size_t before = mallinfo2().uordblks;
  std::vector<Load> jobs(1000);
  for (std::size_t job = 0; job < jobs.size(); ++job) jobs[job].cgroup = std::to_string(job);
  story.pass(2, jobs);
  story.workloads.clear();
  EXPECT_GT(mallinfo2().uordblks, before + (jobs.size() * sizeof(Watch)));
  story.pass(66, {kWell});
  EXPECT_LT(mallinfo2().uordblks, before + (jobs.size() * sizeof(Watch) / 10));
}
#endif

}  // namespace
}  // namespace llc
