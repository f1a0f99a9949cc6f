#include <gmock/gmock.h>

#include "support/incidents.h"
#include "support/ticks.h"

namespace llc {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Activity load(const std::string& cgroup, double references, double hit_ratio, int cpu = 0) {
  return {.cgroup = cgroup,
          .references = static_cast<std::uint64_t>(references),
          .misses = static_cast<std::uint64_t>(references * (1 - hit_ratio)),
          .cpu = cpu};
}

const Activity kWell = load("/web", 1e7, 0.95);
const Activity kHurt = load("/web", 1e7, 0.4);
const Activity kBatch = load("/batch", 2e7, 0.3);

// The host has two caches, and /web has been well for ten minutes beside the `usual` neighbours.
class Story {
 public:
  explicit Story(std::vector<Activity> usual = {}) : ticker({}, 4) {
    usual.push_back(kWell);
    pass(600, usual);
  }

  void pass(int seconds, const std::vector<Activity>& activities,
            const std::function<void(Tick&)>& spoil = {}) {
    for (int i = 0; i < seconds; ++i) ticker.tick(activities, spoil);
  }

  std::vector<Victim> victims() const { return ticker.model.figures().victims; }

  std::vector<std::string> suspects(const std::string& cgroup = "/web") const {
    std::vector<std::string> paths;
    for (const Victim& victim : victims()) {
      if (victim.workload->path != cgroup) continue;
      for (const Suspect& suspect : victim.suspects) paths.push_back(suspect.workload->path);
    }
    return paths;
  }

  Ticker ticker;
};

TEST(Suspects, AnOnsetIsNamedWithinAMinuteAndForAsLongAsTheDropLasts) {
  const Activity big = load("/big", 9e7, 0.2);
  Story story({big});
  EXPECT_THAT(story.victims(), IsEmpty());
  story.pass(10, {kHurt, kBatch, big});
  EXPECT_THAT(story.suspects(), ElementsAre("/batch"));
  story.pass(4 * 3600, {kHurt, kBatch, big});
  ASSERT_THAT(story.suspects(), ElementsAre("/batch"));
  const Victim victim = story.victims().at(0);
  EXPECT_NEAR(victim.usual_ratio, 0.95, 0.001);
  EXPECT_NEAR(victim.ratio.value, 0.4, 0.001);
  // A new cgroup is followed from its second tick, so the first tick of the drop is unexplained.
  EXPECT_NEAR(victim.suspects[0].score, 0.986, 0.005);
  story.pass(95, {kWell, kBatch, big});
  EXPECT_THAT(story.victims(), IsEmpty());
}

TEST(Suspects, APeriodicNeighbourIsNamedWithinFiveCycles) {
  for (const auto& [busy, pause] : {std::pair(1, 1), {1, 9}, {5, 55}, {30, 30}, {20, 280}}) {
    Story story;
    for (int cycle = 0; cycle < 5; ++cycle) {
      story.pass(pause, {kWell});
      story.pass(busy, {kHurt, kBatch});
    }
    EXPECT_THAT(story.suspects(), ElementsAre("/batch")) << busy << " s, then " << pause << " s";
  }
}

TEST(Suspects, AJobThatRunsEveryHalfHourIsNamedEachTime) {
  Story story;
  for (int run = 0; run < 6; ++run) {
    story.pass(60, {kHurt, kBatch});
    EXPECT_THAT(story.suspects(), ElementsAre("/batch")) << run;
    story.pass(840, {kHurt, kBatch});
    EXPECT_THAT(story.suspects(), ElementsAre("/batch")) << run;
    story.pass(900, {kWell});
  }
}

TEST(Suspects, APeriodicJobThatIsOlderThanTheDaemonIsNamed) {
  Ticker ticker;
  for (int second = 0; second < 5 * 40 + 10; ++second) {
    ticker.tick(second % 40 < 20 ? std::vector{kHurt, kBatch} : std::vector{kWell});
  }
  EXPECT_EQ(ticker.model.figures().victims.at(0).suspects.at(0).workload->path, "/batch");
}

TEST(Suspects, EachOfAChainOfShortJobsIsNamed) {
  for (const bool alike : {true, false}) {
    Story story;
    for (char run = 0; run < 15; ++run) {
      const std::string job =
          alike ? fmt::format("/run-r{:x}.scope", run * 7919) : "/" + std::string(1, 'g' + run);
      story.pass(240, {kHurt, load(job, 2e7, 0.3)});
      EXPECT_THAT(story.suspects(), ElementsAre(job));
    }
  }
}

TEST(Suspects, ANeighbourThatGrowsFivefoldOverAnHourIsNamed) {
  Story story({load("/batch", 4e6, 0.3)});
  for (int minute = 1; minute <= 60; ++minute) {
    const double grown = minute / 60.0;
    story.pass(60,
               {load("/web", 1e7, 0.95 - 0.5 * grown), load("/batch", 4e6 + 16e6 * grown, 0.3)});
    if (minute >= 15) {
      EXPECT_THAT(story.suspects(), ElementsAre("/batch")) << minute;
    }
  }
}

TEST(Suspects, NobodyIsBlamedWhoCannotHaveDoneIt) {
  const Activity steady = load("/steady", 9e7, 0.1);
  Story story({steady, load("/fellow", 1e7, 0.95), load("/job-1", 2e7, 0.3)});
  std::vector now{load("/web", 5e7, 0.4),     steady,
                  load("/fellow", 1e7, 0.4),  load("/job-2", 2e7, 0.3),
                  load("/far", 2e7, 0.3, 2),  load("/tiny", 5e4, 0.5),
                  load("/hits", 3e7, 0.9999), load("/excluded", 2e7, 0.3)};
  for (int minute = 0; minute < 90; ++minute) {
    if (minute == 5) now.push_back(load("/late", 2e7, 0.3));
    story.pass(60, now);
    // After half an hour without a suspect, /web is no longer a victim. /fellow has a suspect.
    ASSERT_EQ(story.victims().size(), minute < 30 ? 2 : 1) << minute;
    ASSERT_THAT(story.suspects(), IsEmpty()) << minute;
  }
}

TEST(Suspects, TheThreeBestAreListedWithTheCacheThatTheyShare) {
  Story story({load("/web", 1e7, 0.95, 2), load("/busier", 1e7, 0.95, 2)});
  story.pass(60, {kWell, load("/web", 1e7, 0.4, 2), kBatch, load("/busier", 3e7, 0.4, 2),
                  load("/w", 1e7, 0.3, 2), load("/x", 4e7, 0.3, 2), load("/y", 3e7, 0.3, 2),
                  load("/z", 2e7, 0.3, 2)});
  EXPECT_THAT(story.suspects(), ElementsAre("/x", "/y", "/z"));
  EXPECT_EQ(story.victims().at(0).suspects.at(0).cache_id, 1);
}

TEST(Suspects, ACulpritIsFoundAmongMoreNeighboursThanAreFollowed) {
  std::vector<Activity> crowd;
  crowd.reserve(62);
  for (int i = 0; i < 60; ++i) crowd.push_back(load(fmt::format("/n{}", i), 2e6 + i * 2e4, 0.5));
  Story story(crowd);
  crowd.insert(crowd.end(), {kHurt, kBatch});
  story.pass(60, crowd);
  EXPECT_THAT(story.suspects(), ElementsAre("/batch"));
}

TEST(Suspects, AFallInsideTheMarginOrOnThrottledCountersMakesNoVictim) {
  Story sampled;
  sampled.pass(20, {kHurt, kBatch}, [](Tick& tick) {
    for (EventTick& event : tick.cpus[0].events) event.period = 50'000'017;
  });
  EXPECT_THAT(sampled.victims(), IsEmpty());
  Story throttled;
  throttled.pass(60, {kHurt, kBatch}, [](Tick& tick) { tick.cpus[1].events[0].throttled = true; });
  EXPECT_THAT(throttled.victims(), IsEmpty());
}

TEST(Suspects, AStartUpThatIsUnlikeTheWorkIsForgotten) {
  Ticker ticker;
  for (int second = 0; second < 700; ++second) ticker.tick({second < 20 ? kWell : kHurt});
  EXPECT_THAT(ticker.model.figures().victims, IsEmpty());
}

TEST(Suspects, ALastingFallWithoutASuspectDoesNotHideALaterNeighbour) {
  Story story;
  const Activity released = load("/web", 1e7, 0.88);
  story.pass(1700, {released});
  EXPECT_EQ(story.victims().size(), 1);
  story.pass(5500, {released});
  EXPECT_THAT(story.victims(), IsEmpty());
  story.pass(60, {kHurt, kBatch});
  ASSERT_THAT(story.suspects(), ElementsAre("/batch"));
  EXPECT_NEAR(story.victims().at(0).usual_ratio, 0.88, 0.001);
}

TEST(Suspects, AJobThatStartsAsTheVictimRecoversInheritsNoBlame) {
  Story story;
  story.pass(120, {kHurt, kBatch});
  for (int second = 0; second < 80; ++second) {
    story.pass(1, {kWell, load("/innocent", 2e7, 0.3)});
    ASSERT_THAT(story.suspects(), testing::Not(testing::Contains("/innocent"))) << second;
  }
}

TEST(Suspects, OnlyRunsOfOneJobAreAFamily) {
  const auto of_path = [](const char* path) { return family_of({.path = path}); };
  EXPECT_NE(of_path("/db.service"), of_path("/feed.service"));
  EXPECT_NE(of_path("/db1.service"), of_path("/db2.service"));
  EXPECT_EQ(of_path("/run-r3fa9c1b7e4d.scope"), of_path("/run-rabcdefab.scope"));
  EXPECT_EQ(family_of({.path = "/a", .pod = "backup-1", .owner = "backup"}),
            family_of({.path = "/b", .pod = "backup-2", .owner = "backup"}));
  EXPECT_FALSE(family_of({.path = "/job_4711", .runtime = "slurm", .container = "4711"}));
  EXPECT_FALSE(family_of({.path = "/lxc/101", .runtime = "proxmox", .container = "101"}));
  EXPECT_FALSE(family_of({.path = "/docker/ab", .runtime = "docker", .container_id = "ab"}));
}

TEST(Suspects, ANewCulpritDoesNotInheritTheCalmLevelOfAnUnrelatedJob) {
  Story story({load("/db.service", 2e7, 0.3)});
  story.pass(60, {kWell});
  story.pass(60, {kHurt, load("/feed.service", 2e7, 0.3)});
  EXPECT_THAT(story.suspects(), ElementsAre("/feed.service"));
}

TEST(Suspects, OnlyTheFiftyDeepestFallsAreServed) {
  Ticker ticker;
  for (int second = 0; second < 30; ++second) {
    std::vector<Activity> all(60);
    for (int i = 0; i < 60; ++i) {
      all[i] = load(fmt::format("/v{}", i), 1e7, second < 15 ? 0.95 : 0.01 * i);
    }
    ticker.tick(all);
  }
  const std::vector<Victim> victims = ticker.model.figures().victims;
  ASSERT_EQ(victims.size(), 50);
  EXPECT_EQ(victims.back().workload->path, "/v49");
}

TEST(Suspects, L2PrefetchMissesCountAgainstANeighbour) {
  for (const bool counted : {true, false}) {
    ModelSettings settings;
    if (counted) settings.l2_prefetch_event = 2;
    Ticker ticker;
    ticker.model = Model(settings, 3, {});
    const auto add_prefetches = [](Tick& tick) {
      tick.events = 3;
      tick.cpus[0].events.push_back(tick.cpus[0].events[0]);
      tick.tallies.insert(tick.tallies.begin() + 2, Tally{});
      if (tick.tasks.size() > 1) tick.tallies.push_back({20'000'000, 1});
    };
    for (int i = 0; i < 100; ++i) ticker.tick({kWell}, add_prefetches);
    for (int i = 0; i < 60; ++i) ticker.tick({kHurt, load("/stream", 1e4, 0.5)}, add_prefetches);
    EXPECT_EQ(ticker.model.figures().victims.at(0).suspects.size(), counted ? 1 : 0);
  }
}

// The sanitizers would need minutes for these, and the tests above run the same code.
#ifndef LLC_SANITIZED
TEST(Suspects, TheHeldOutIncidentsAreJudgedWell) {
  int with_culprit = 0;
  int right = 0;
  int wrongly_named = 0;
  for (unsigned i = 0; i < Incident::kSetSize; ++i) {
    Incident incident(Incident::kHeldOutSeed + i);
    std::string last;
    bool ever_named = false;
    incident.run([&](int, const Figures& figures) {
      last = first_suspect(figures);
      ever_named |= !last.empty();
    });
    if (incident.culprit().empty()) {
      wrongly_named += ever_named ? 1 : 0;
    } else {
      ++with_culprit;
      right += last == incident.culprit() ? 1 : 0;
    }
  }
  EXPECT_GE(right, 0.9 * with_culprit);
  EXPECT_LE(wrongly_named, 0.05 * (Incident::kSetSize - with_culprit));
}
#endif

}  // namespace
}  // namespace llc
