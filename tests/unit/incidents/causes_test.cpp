// What an incident is put down to, and who is named.

#include <fmt/core.h>

#include <set>

#include "incidents/family.h"
#include "incidents/story.h"

namespace llc {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(Cause, ANeighbourThatTakesBandwidthIsNamedThoughTheRatioStays) {
  const Load streaming{.cgroup = "/web", .hit_ratio = 0.15, .miss_cycles = 40};
  Load waiting = streaming;
  waiting.miss_cycles = 80;
  Story story;
  story.pass(600, {streaming});
  story.pass(60, {waiting, kBatch});
  EXPECT_THAT(story.suspects(), ElementsAre("/batch"));
}

TEST(Cause, ABadReleaseIsItsOwnDoingWhateverSmallJobsRun) {
  const Load cron{"/cron", 6e4, 0.5};
  Story story = Story::after_calm();
  for (int round = 0; round < 10; ++round) {
    story.pass(20, {kHurt, cron});
    story.pass(5, {kHurt});
    ASSERT_THAT(story.suspects(), IsEmpty());
  }
  EXPECT_EQ(story.incident().value().cause, Cause::own);
}

TEST(Cause, ASlowdownThatTheCacheDoesNotExplainIsUnknown) {
  Story story = Story::after_calm({kBatch});
  story.pass(60, {{.cgroup = "/web", .busy_cycles = 0.9}, kBatch, {"/sibling", 1e6, 0.95}});
  const Incident incident = story.incident().value();
  EXPECT_EQ(incident.cause, Cause::unknown);
  EXPECT_THAT(incident.suspects, IsEmpty());
  EXPECT_EQ(incident.top_missers.at(0).workload->path, "/batch");
}

TEST(Cause, BesideAnUnmeasuredNeighbourItIsNotTheVictimsOwn) {
  for (const int cache : {0, 1}) {
    Story story = Story::after_calm({{.cgroup = "/vm", .cache = cache}});
    story.pass(60, {kHurt, {.cgroup = "/vm", .cache = cache, .measured = false}});
    ASSERT_EQ(story.incidents(), 1);
    EXPECT_EQ(story.incident().value().cause, cache == 0 ? Cause::unknown : Cause::own);
    EXPECT_EQ(story.detector.findings().unmeasured, 1);
  }
}

TEST(Cause, NobodyIsNamedInThePlaceOfAnUnmeasuredNeighbour) {
  Story story = Story::after_calm();
  story.pass(60, {kHurt, {.cgroup = "/vm", .measured = false}, {"/small", 2e6, 0.3}});
  EXPECT_EQ(story.incident().value().cause, Cause::unknown);
  EXPECT_THAT(story.suspects(), IsEmpty());
  EXPECT_THAT(story.incident().value().top_missers, IsEmpty());
}

TEST(Cause, ANeighbourIsNamedThoughItIsUnmeasuredOnAnotherCache) {
  Story story = Story::after_calm();
  story.pass(60, {kHurt, kBatch, {.cgroup = "/batch", .cache = 1, .measured = false}});
  EXPECT_THAT(story.suspects(), ElementsAre("/batch"));
}

TEST(Cause, WithoutCacheEventsItIsUnknown) {
  Story story;
  story.pass(60, {{.cgroup = "/web", .references = 0}});
  story.pass(60, {{.cgroup = "/web", .references = 0, .busy_cycles = 1.1}, {"/batch", 0}});
  const Incident incident = story.incident().value();
  EXPECT_NEAR(*incident.cost, 0.5, 0.001);
  EXPECT_EQ(incident.cause, Cause::unknown);
  EXPECT_FALSE(incident.hit_ratio);
}

TEST(Cause, AWorkloadThatGoesToABusyCacheHasMoved) {
  const Load resident{"/resident", 2e7, 0.3, 1};
  Story story = Story::after_calm({resident});
  story.pass(60, {{"/web", 1e7, 0.75, 1}, resident});
  EXPECT_EQ(story.incident().value().cause, Cause::moved);
  EXPECT_THAT(story.suspects(), IsEmpty());
}

TEST(Cause, AWorkloadThatIsAlwaysOnSeveralCachesHasNotMoved) {
  for (const std::vector<double>& shares : {std::vector{0.7, 0.3}, std::vector(8, 0.125)}) {
    const auto spread = [&](bool is_crowded) {
      std::vector<Load> loads;
      for (const double share : shares) {
        const int cache = static_cast<int>(loads.size());
        loads.push_back(
            Load{"/web", 1e7, is_crowded && cache == 1 ? 0.2 : 0.95, cache}.times(share));
      }
      if (is_crowded) loads.push_back({"/batch", 2e7, 0.3, 1});
      return loads;
    };
    Story story;
    story.pass(600, spread(false));
    story.pass(60, spread(true));
    EXPECT_THAT(story.suspects(), ElementsAre("/batch")) << shares.size();
  }
}

TEST(Suspects, ANeighbourThatServesTheSameSurgeIsNone) {
  const Load database{"/db", 1e7, 0.8};
  const Load sharing_a_core{.cgroup = "/web", .busy_cycles = 0.65};
  for (const double database_load : {2.5, 10.0}) {
    Story story = Story::after_calm({database});
    story.pass(60, {sharing_a_core.times(2.5), database.times(database_load)});
    EXPECT_EQ(story.incident().value().suspects.size(), database_load == 2.5 ? 0 : 1);
  }
}

TEST(Suspects, ASecondCulpritIsNamedAndOutlastsTheFirst) {
  const Load second{"/second", 6e7, 0.3};
  Story story = Story::after_calm();
  story.pass(300, {kHurt, kBatch});
  story.pass(120, {{"/web", 1e7, 0.4}, kBatch, second});
  EXPECT_THAT(story.suspects(), ElementsAre("/second", "/batch"));
  story.pass(180, {{"/web", 1e7, 0.5}, second});
  EXPECT_THAT(story.suspects(), ElementsAre("/second"));
}

TEST(Suspects, ACulpritGainsNoAlibiWhileTheVictimIsOutOfItsReach) {
  const Load computing{.cgroup = "/web", .references = 1e6};
  Story story;
  story.pass(100, {computing});
  story.pass(500, {kWell});
  for (int round = 0; round < 4; ++round) {
    story.pass(100, {kHurt, kBatch});
    EXPECT_THAT(story.suspects(), ElementsAre("/batch")) << round;
    story.pass(100, {computing, kBatch});
  }
}

TEST(Suspects, AnOnsetIsNamedBesideAHeavierSteadyNeighbour) {
  const Load big{"/big", 9e7, 0.2};
  Story story = Story::after_calm({big});
  story.pass(60, {kHurt, kBatch, big});
  EXPECT_THAT(story.suspects(), ElementsAre("/batch"));
}

TEST(Suspects, APeriodicNeighbourIsNamedInEachRun) {
  for (const auto& [busy, pause] : {std::pair(2, 2), {8, 8}, {30, 30}, {20, 280}, {900, 900}}) {
    Story story = Story::after_calm();
    for (int second = 0; second < 5 * (busy + pause) + 60; second += busy + pause) {
      story.pass(pause, {kWell});
      story.pass(busy, {kHurt, kBatch});
      if (second < 60 && busy < 20) continue;
      EXPECT_THAT(story.suspects(), ElementsAre("/batch")) << busy << " s, then " << pause << " s";
    }
  }
}

TEST(Suspects, EachOfAChainOfShortJobsIsNamed) {
  for (const bool alike : {true, false}) {
    Story story = Story::after_calm();
    for (char run = 0; run < 15; ++run) {
      const std::string job = alike ? fmt::format("/run-r{:08x}.scope", run * 7919)
                                    : "/" + std::string(1, static_cast<char>('g' + run));
      story.pass(240, {kHurt, {job, 2e7, 0.3}});
      EXPECT_THAT(story.suspects(), ElementsAre(job));
    }
  }
}

TEST(Suspects, ANeighbourThatGrowsFivefoldOverAnHourIsNamed) {
  Story story = Story::after_calm({kBatch.times(0.2)});
  for (int minute = 1; minute <= 60; ++minute) {
    const double grown = minute / 60.0;
    story.pass(60, {{"/web", 1e7, 0.95 - 0.5 * grown}, kBatch.times(0.2 + 0.8 * grown)});
    if (minute >= 15) {
      EXPECT_THAT(story.suspects(), ElementsAre("/batch")) << minute;
    }
  }
}

TEST(Suspects, NobodyIsBlamedWhoCannotHaveDoneIt) {
  const Load steady{"/steady", 9e7, 0.1};
  Story story = Story::after_calm({steady, {"/fellow"}, {"/job-1001", 2e7, 0.3}});
  std::vector<Load> now{kHurt,
                        steady,
                        {"/fellow", 1e7, 0.4},
                        {"/job-1002", 2e7, 0.3},
                        {"/far", 2e7, 0.3, 1},
                        {"/tiny", 5e4, 0.5},
                        {"/hits", 3e7, 0.9999}};
  for (int minute = 0; minute < 9; ++minute) {
    if (minute == 3) now.push_back({"/late", 2e7, 0.3});
    story.pass(60, now);
    ASSERT_TRUE(story.incident()) << minute;
    ASSERT_THAT(story.suspects(), IsEmpty()) << minute;
  }
}

TEST(Suspects, TheNextIsNotBlamedIfTheLikeliestHasNoName) {
  Story story = Story::after_calm();
  story.pass(60, {kHurt, {kOther, 4e7, 0.3}, kBatch});
  EXPECT_EQ(story.incident().value().cause, Cause::unknown);
  EXPECT_THAT(story.suspects(), IsEmpty());
}

TEST(Suspects, TheThreeBestAreListedWithTheCacheThatTheyShare) {
  Story story = Story::after_calm({{"/web", 1e7, 0.95, 1}});
  story.pass(60, {kWell,
                  {"/web", 1e7, 0.4, 1},
                  kBatch.times(3),
                  {"/w", 1.5e7, 0.3, 1},
                  {"/x", 4e7, 0.3, 1},
                  {"/y", 3e7, 0.3, 1},
                  {"/z", 2e7, 0.3, 1}});
  ASSERT_THAT(story.suspects(), ElementsAre("/x", "/y", "/z"));
  EXPECT_EQ(story.incident()->suspects[0].cache_id, 1);
}

TEST(Suspects, NoiseOnSeveralCachesNeitherHidesACulpritNorMakesOne) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const bool has_culprit = seed % 2 == 0;
    std::mt19937 random(seed);
    std::normal_distribution<double> noise(1, 0.15);
    Story story;
    for (int second = 0; second < 1000; ++second) {
      const bool is_late = second >= 900;
      std::vector<Load> loads;
      for (int cache = 0; cache < 4; ++cache) {
        const bool suffers = is_late && (!has_culprit || cache == 2);
        const double hit_ratio = has_culprit ? 0.1 : 0.75;
        loads.push_back({"/web", 1e7, suffers ? hit_ratio : 0.95, cache, 1e9 * noise(random)});
        loads.back().busy_cycles *= noise(random);
        loads.push_back({fmt::format("/steady{}", cache), 2e7, 0.3, cache});
      }
      if (is_late && has_culprit) loads.push_back({"/batch", 2e7, 0.3, 2});
      story.pass(1, loads);
    }
    ASSERT_TRUE(story.incident()) << seed;
    EXPECT_EQ(story.suspects(), std::vector<std::string>(has_culprit ? 1 : 0, "/batch")) << seed;
  }
}

TEST(Suspects, ACulpritIsFoundAmongMoreNeighboursThanAreFollowed) {
  std::vector<Load> crowd;
  crowd.reserve(62);
  for (int i = 0; i < 60; ++i) crowd.push_back({fmt::format("/n{}", i), 2e6 + i * 2e4, 0.5});
  Story story = Story::after_calm(crowd);
  crowd.insert(crowd.end(), {kHurt, kBatch});
  story.pass(60, crowd);
  EXPECT_THAT(story.suspects(), ElementsAre("/batch"));
}

TEST(Suspects, AJobThatStartsAsTheVictimRecoversInheritsNoBlame) {
  Story story = Story::after_calm();
  story.pass(120, {kHurt, kBatch});
  story.pass(80, {kWell, {"/innocent", 2e7, 0.3}});
  ASSERT_EQ(story.ended.at(0).suspects.size(), 1);
  EXPECT_EQ(story.ended[0].suspects[0].workload->path, "/batch");
}

TEST(Suspects, ASmallRelativeTakesNeitherTheBlameNorTheRecordOfACulprit) {
  const Load culprit{"/session-231.scope", 5e7, 0.2};
  const Load small{"/session-245.scope", 1e4, 0.9};
  Story story = Story::after_calm();
  story.pass(100, {kHurt, culprit});
  story.pass(1, {kHurt, small});
  EXPECT_THAT(story.suspects(), ElementsAre(culprit.cgroup));
  story.pass(2, {kWell, small});
  story.pass(15, {kHurt, culprit, small});
  EXPECT_THAT(story.suspects(), ElementsAre(culprit.cgroup));
  EXPECT_THAT(story.ended, IsEmpty());
}

TEST(Suspects, AnEndedIncidentIsPutDownToWhatCostMostOfIt) {
  for (const bool has_first_culprit : {true, false}) {
    Story story = Story::after_calm();
    std::vector loads{kHurt};
    if (has_first_culprit) loads.push_back(kBatch);
    story.pass(560, loads);
    loads[0].hit_ratio = 0.4;
    loads.push_back({"/late", 9e7, 0.2});
    story.pass(90, loads);
    ASSERT_EQ(story.suspects().at(0), "/late");
    story.pass(30, {kWell});
    const Incident& ended = story.ended.at(0);
    EXPECT_EQ(ended.cause, has_first_culprit ? Cause::neighbor : Cause::own);
    EXPECT_EQ(ended.suspects.empty() ? "" : ended.suspects[0].workload->path,
              has_first_culprit ? "/batch" : "");
    for (const Plot::Point& point : ended.plot->points()) EXPECT_EQ(point.suspect_misses, 0);
  }
}

// Lets the victim recover, and returns the suspects of the incident that this ends.
static std::vector<std::string> final_suspects(Story& story) {
  story.pass(30, {kWell});
  EXPECT_EQ(story.ended.size(), 1);
  std::vector<std::string> paths;
  for (const Suspect& one : story.ended.at(0).suspects) paths.push_back(one.workload->path);
  return paths;
}

TEST(Suspects, AnEndedIncidentIsNotPutDownToABystanderThatLeftEarly) {
  for (const int together : {100, 300, 900}) {
    for (const int alone : {60, 130, 400}) {
      Story story = Story::after_calm();
      story.pass(together, {kHurt, kBatch, {"/bystander", 4e7, 0.3}});
      ASSERT_THAT(story.suspects(), ElementsAre("/bystander", "/batch"));
      story.pass(alone, {kHurt, kBatch});
      EXPECT_THAT(final_suspects(story), ElementsAre("/batch")) << together << " " << alone;
    }
  }
}

TEST(Suspects, ABystanderStaysClearedWhateverComesAfter) {
  const std::vector<Load> worse{{"/web", 1e7, 0.4}, kBatch, {"/late", 9e7, 0.2}};
  const std::vector<Load> milder{{"/web", 1e7, 0.9}, kBatch};
  for (const auto& ending : {worse, milder}) {
    Story story = Story::after_calm();
    story.pass(600, {kHurt, kBatch, {"/bystander", 4e7, 0.3}});
    story.pass(130, {kHurt, kBatch});
    story.pass(60, ending);
    EXPECT_THAT(final_suspects(story), ElementsAre("/batch"));
  }
}

TEST(Suspects, ACulpritThatLeftEarlyIsNoBystanderIfMostOfTheCostWentWithIt) {
  for (const int alone : {63, 100, 200}) {
    Story story = Story::after_calm();
    story.pass(600, {{"/web", 1e7, 0.2}, kBatch, {"/large", 4e7, 0.3}});
    story.pass(alone, {kHurt, kBatch});
    ASSERT_THAT(story.suspects(), ElementsAre("/batch"));
    EXPECT_THAT(final_suspects(story), ElementsAre("/large", "/batch")) << alone;
    EXPECT_THAT(story.ended.at(0).top_missers, IsEmpty());
  }
}

TEST(Suspects, ALargeLatecomerIsChargedOnlyWhatItAdded) {
  for (const auto& [hit_ratio, culprit] : {std::pair(0.65, "/batch"), std::pair(0.1, "/late")}) {
    Story story = Story::after_calm();
    story.pass(560, {kHurt, kBatch});
    story.pass(900, {{"/web", 1e7, hit_ratio}, kBatch, {"/late", 4e7, 0.3}});
    ASSERT_THAT(story.suspects(), ElementsAre("/late", "/batch"));
    EXPECT_EQ(final_suspects(story).at(0), culprit);
  }
}

TEST(Suspects, ACulpritThatDropsOffTheListWhileItRunsKeepsTheBlame) {
  const Load small{"/small", 8e6, 0.3};
  Story story = Story::after_calm();
  story.pass(600, {kHurt, kBatch, small});
  story.pass(10, {kHurt, kBatch.times(5), small});
  story.pass(30, {kHurt, kBatch, small});
  EXPECT_EQ(final_suspects(story).at(0), "/batch");
}

TEST(Suspects, ASmallNeighbourIsNotChargedWithTheHarmOfACulpritThatIsNotYetListed) {
  const Load small{"/small", 8e6, 0.3};
  const Load next{"/next", 2e7, 0.3};
  for (const int seconds : {45, 200}) {
    Story story = Story::after_calm();
    story.pass(600, {kHurt, kBatch, small});
    story.pass(10, {kHurt, kBatch, next, small});
    story.pass(seconds, {kHurt, next, small});
    EXPECT_EQ(final_suspects(story).at(0), "/batch") << seconds;
  }
}

TEST(Suspects, ASmallNeighbourIsNotChargedWithTheHarmOfABusyServiceThatStartsToScan) {
  const Load small{"/small", 8e6, 0.3};
  const Load serving{"/db", 1e8, 0.95};
  const Load scanning{"/db", 1.2e8, 0.84};
  Story story = Story::after_calm({serving});
  story.pass(600, {kHurt, kBatch, small, serving});
  story.pass(10, {kHurt, kBatch, small, scanning});
  story.pass(45, {kHurt, small, scanning});
  story.pass(30, {kWell, serving});
  std::erase_if(story.ended, [](const Incident& one) { return one.workload->path != "/web"; });
  EXPECT_EQ(final_suspects(story).at(0), "/batch");
}

TEST(Suspects, ABystanderThatRunsOnWhileTheVictimRecoversIsAcquitted) {
  for (const Load& bystander : {Load{"/bystander", 4e7, 0.3}, Load{"/small", 8e6, 0.3}}) {
    Story story = Story::after_calm();
    story.pass(300, {kHurt, kBatch, bystander});
    story.pass(20, {kWell, bystander});
    EXPECT_THAT(final_suspects(story), ElementsAre("/batch")) << bystander.cgroup;
  }
}

TEST(Suspects, AJobIsNotAcquittedByTheReplicaThatRemains) {
  const Load first{"/job-1001", 2e7, 0.3};
  const Load second{"/job-1002", 2e7, 0.3};
  Story story = Story::after_calm();
  story.pass(300, {kHurt, first, second, {"/small", 8e6, 0.3}});
  story.pass(100, {kHurt, first, second});
  story.pass(20, {kWell, second});
  EXPECT_THAT(final_suspects(story), ElementsAre("/job-1001", "/job-1002"));
}

TEST(Suspects, AStopBeforeOrAfterTheRecoveryAcquitsNobody) {
  const Load small{"/small", 8e6, 0.3};
  for (const auto& between : {std::vector{kWell, kBatch, small}, std::vector{kHurt, kBatch}}) {
    Story story = Story::after_calm();
    story.pass(300, {kHurt, kBatch, small});
    story.pass(6, between);
    story.pass(20, {kWell, kBatch});
    EXPECT_EQ(final_suspects(story).at(0), "/batch") << between.size();
  }
}

TEST(Suspects, ALargeFellowVictimDoesNotKeepABystanderFromBeingCleared) {
  const Load well{"/db", 1e8, 0.95};
  const Load hurt{"/db", 1e8, 0.75};
  Story story = Story::after_calm({well});
  story.pass(300, {kHurt, hurt, kBatch, {"/bystander", 4e7, 0.3}});
  story.pass(200, {kHurt, hurt, kBatch});
  story.pass(30, {kWell, well});
  ASSERT_EQ(story.ended.size(), 2);
  for (const Incident& one : story.ended) {
    EXPECT_EQ(one.suspects.at(0).workload->path, "/batch") << one.workload->path;
  }
}

TEST(Suspects, TwoBystandersThatLeaveInTurnAreBothCleared) {
  const Load second{"/second", 4e7, 0.3};
  Story story = Story::after_calm();
  story.pass(600, {kHurt, kBatch, second, {"/first", 5e7, 0.3}});
  story.pass(200, {kHurt, kBatch, second});
  story.pass(60, {kHurt, kBatch});
  EXPECT_THAT(final_suspects(story), ElementsAre("/batch"));
}

TEST(Suspects, ReplicasOfASmallJobDoNotOutweighTheCulprit) {
  Story story = Story::after_calm();
  story.pass(300, {kHurt, kBatch, {"/job-1001", 7e6, 0.3}, {"/job-1002", 7e6, 0.3}});
  EXPECT_THAT(final_suspects(story), ElementsAre("/batch", "/job-1001", "/job-1002"));
}

TEST(Suspects, ASmallSteadyNeighbourDoesNotOutweighCulpritsThatTakeTurns) {
  Story story = Story::after_calm();
  story.pass(400, {kHurt, kBatch, {"/small", 8e6, 0.3}});
  ASSERT_THAT(story.suspects(), ElementsAre("/batch", "/small"));
  story.pass(300, {kHurt, {"/next", 2e7, 0.3}, {"/small", 8e6, 0.3}});
  EXPECT_THAT(final_suspects(story), ElementsAre("/batch", "/small"));
}

TEST(Suspects, AnEndedIncidentKeepsBothOfTwoCulpritsThatChangedPlaces) {
  Story story = Story::after_calm();
  story.pass(400, {kHurt, kBatch, {"/twin", 1.8e7, 0.3}});
  story.pass(150, {kHurt, kBatch, {"/twin", 2.2e7, 0.3}});
  ASSERT_THAT(story.suspects(), ElementsAre("/twin", "/batch"));
  EXPECT_THAT(final_suspects(story), ElementsAre("/batch", "/twin"));
}

TEST(Suspects, AReleaseAfterTheNeighbourHasGoneIsNotItsDoing) {
  Story story = Story::after_calm();
  story.pass(120, {kHurt, kBatch});
  story.pass(6, {kWell});
  story.pass(60, {kHurt});
  EXPECT_EQ(story.ended.at(0).end, 720);
  EXPECT_EQ(story.incident().value().cause, Cause::own);
}

TEST(Suspects, ASlowdownThatOutlastsItsSuspectIsAnotherIncident) {
  Story story = Story::after_calm();
  story.pass(300, {kHurt, kBatch});
  story.pass(200, {kHurt});
  ASSERT_EQ(story.ended.size(), 1);
  EXPECT_NEAR(*story.ended[0].end, 900, 5);
  EXPECT_EQ(story.ended[0].suspects.at(0).workload->path, "/batch");
  EXPECT_EQ(story.incident().value().cause, Cause::own);
}

TEST(Suspects, AJobIsNotBlamedForTheFirstSecondOfThatOtherIncident) {
  for (int second_of_job = 8; second_of_job < 16; ++second_of_job) {
    Story story = Story::after_calm();
    story.pass(300, {kHurt, kBatch});
    for (int second = 0; second < 30; ++second) {
      story.pass(1, {kHurt, {"/ps", second == second_of_job ? 2e6 : 1, 0.5}});
      ASSERT_THAT(story.suspects(), testing::Not(testing::Contains("/ps"))) << second_of_job;
    }
  }
}

TEST(Suspects, ASmallNeighbourIsNotBlamedForTheBurstWithWhichAReleaseStarts) {
  Story story = Story::after_calm();
  story.pass(1, {Load{.cgroup = "/web", .hit_ratio = 0.2}.times(4), {"/small", 3e6, 0.5}});
  for (int second = 0; second < 30; ++second) {
    story.pass(1, {{.cgroup = "/web", .hit_ratio = 0.9}});
    ASSERT_THAT(story.suspects(), IsEmpty());
  }
  EXPECT_EQ(story.incident().value().cause, Cause::own);
}

TEST(Suspects, ANewCulpritDoesNotInheritTheAlibiOfAnUnrelatedJob) {
  Story story = Story::after_calm({{"/db.service", 2e7, 0.3}});
  story.pass(60, {kWell});
  story.pass(60, {kHurt, {"/feed.service", 2e7, 0.3}});
  EXPECT_THAT(story.suspects(), ElementsAre("/feed.service"));
}

TEST(Suspects, L2PrefetchMissesCountAgainstANeighbour) {
  for (const double prefetches : {0.0, 2e7}) {
    Story story = Story::after_calm();
    story.pass(60,
               {kHurt, {.cgroup = "/stream", .references = 1e4, .prefetch_misses = prefetches}});
    EXPECT_EQ(story.incident().value().suspects.size(), prefetches > 0 ? 1 : 0);
  }
}

// Twelve workloads slow down by themselves after a short calm, beside eight that come and go.
TEST(Suspects, NeighboursThatSwitchAtRandomAreHardlyEverNamed) {
  constexpr int kHosts = 10;
  constexpr int kFallers = 12;
  std::size_t fallen = 0;
  std::size_t blamed = 0;
  for (int host = 0; host < kHosts; ++host) {
    std::mt19937 random(host);
    std::array<int, kFallers> falls{};
    for (int& second : falls) second = 20 + static_cast<int>(random() % 21);
    std::array<bool, 8> running{};
    for (bool& on : running) on = random() % 2 == 0;
    Story story;
    std::set<std::string> victims;
    std::set<std::string> with_suspect;
    for (int second = 0; second < 180; ++second) {
      std::vector<Load> loads;
      loads.reserve(kFallers + running.size());
      for (int i = 0; i < kFallers; ++i) {
        loads.push_back({fmt::format("/v{}", i), 1e7, second < falls[i] ? 0.95 : 0.6});
      }
      for (std::size_t i = 0; i < running.size(); ++i) {
        if (random() % (5 + 5 * host) == 0) running[i] = !running[i];
        if (running[i]) loads.push_back({fmt::format("/s{}", i), 2e7, 0.3});
      }
      story.pass(1, loads);
      for (const Incident& incident : story.open()) {
        victims.insert(incident.workload->path);
        if (!incident.suspects.empty()) with_suspect.insert(incident.workload->path);
      }
    }
    fallen += victims.size();
    blamed += with_suspect.size();
  }
  EXPECT_GE(fallen, kHosts * kFallers / 2);
  EXPECT_LE(blamed, kHosts * kFallers / 20);
}

TEST(Family, OnlyRunsOfOneJobAreRelated) {
  const auto paths = [](const char* one, const char* another) {
    return are_related({.path = one}, {.path = another});
  };
  EXPECT_FALSE(paths("/db.service", "/feed.service"));
  EXPECT_FALSE(paths("/db1.service", "/db2.service"));
  EXPECT_FALSE(paths("/user-1000.slice/session-231.scope", "/user-1001.slice/session-245.scope"));
  EXPECT_FALSE(paths("/user-1000.slice", "/user-1001.slice"));
  EXPECT_FALSE(paths("user-1000", "user-1001"));
  EXPECT_TRUE(paths("/run-r3fa9c1b7e4d.scope", "/run-rabcdefab.scope"));
  EXPECT_TRUE(are_related({.path = "/a", .pod = "backup-1", .owner = "backup"},
                          {.path = "/b", .pod = "backup-2", .owner = "backup"}));
  EXPECT_FALSE(are_related({.path = "/job_4711", .runtime = "slurm"},
                           {.path = "/job_4712", .runtime = "slurm"}));
  EXPECT_FALSE(are_related({.path = "/lxc/101", .runtime = "proxmox"},
                           {.path = "/lxc/102", .runtime = "proxmox"}));
  EXPECT_FALSE(are_related({.path = "/docker/123a", .container_id = "123a"},
                           {.path = "/docker/456b", .container_id = "456b"}));
}

}  // namespace
}  // namespace llc
