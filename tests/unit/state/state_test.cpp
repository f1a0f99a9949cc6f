#include <sys/resource.h>

#include <csignal>

#include "base/files.h"
#include "incidents/story.h"
#include "runtime/gzip.h"
#include "state/keeper.h"
#include "support/temp_tree.h"

namespace llc {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

std::string state_text(const SavedState& state) {
  std::string text;
  encode_state(state, [&](std::string_view line) { text += line; });
  return text;
}

void restart(Story& story, double seconds_away) {
  const std::string text = state_text({.detector = story.detector.state()});
  story.detector = Detector({});
  story.workloads.clear();
  story.now += seconds_away;
  story.detector.restore(decode_state(text).value().detector, seconds_away);
}

// One incident has ended, and another is open.
Story eventful_story() {
  Story story = Story::after_calm();
  story.pass(30, {kHurt, kBatch});
  story.pass(200, {kWell});
  story.pass(30, {kHurt, kBatch});
  return story;
}

}  // namespace

TEST(State, AnIncidentKeepsItsStartAndItsSuspect) {
  for (const double away : {2, 100}) {
    Story story = eventful_story();
    const Incident before = *story.incident();
    restart(story, away);
    story.pass(1, {kBatch});  // The victim happens to be idle in the first second.
    for (int second = 0; second < 2000; ++second) {
      story.pass(1, {kHurt, kBatch, Load{"/cron", 1e5, 0.5}});
      ASSERT_EQ(story.incident().value().start, before.start);
      ASSERT_THAT(story.suspects(), ElementsAre("/batch"));
    }
    EXPECT_NEAR(*story.incident()->cost, kHurtCost, 0.001);
    EXPECT_THAT(story.detector.take_opened(), testing::SizeIs(1));
    EXPECT_EQ(story.detector.ended().size(), 1);
  }
}

TEST(State, TheCounterOfLostCyclesStartsAnew) {
  Story story = eventful_story();
  restart(story, 2);
  story.pass(10, {kHurt, kBatch});
  double lost = 0;
  for (const Loss& loss : story.detector.findings().losses) lost += loss.lost_cycles;
  EXPECT_NEAR(lost, 10 * (kHurt.cycles() - kWell.cycles()), 1e5);
}

TEST(State, AfterARebootTheIncidentIsOverAndTheBaselineIsNot) {
  Story story = eventful_story();
  const double stopped = story.now;
  restart(story, 3600);
  story.pass(5, {});
  EXPECT_EQ(story.detector.ended().front().end, stopped);
  story.pass(15, {kHurt, kBatch});
  EXPECT_THAT(story.suspects(), ElementsAre("/batch"));
}

TEST(State, WhatIsReadIsWrittenTheSame) {
  const std::string text =
      state_text({1700000000, "a CPU", "a and b", eventful_story().detector.state()});
  EXPECT_EQ(state_text(decode_state(text).value()), text);
  for (std::size_t size = 0; size < text.size(); size += 499) {
    EXPECT_FALSE(decode_state(text.substr(0, size))) << size;
  }
}

TEST(State, AFileOfVersion1Opens) {
  const auto text = read_file(LLC_SOURCE_DIR "/tests/fixtures/state-1.jsonl").value();
  Story story;
  story.now = 861;
  story.detector.restore(decode_state(text).value().detector, 1);
  story.pass(20, {kHurt, kBatch});
  EXPECT_EQ(story.incident().value().start, 830);
  EXPECT_NEAR(*story.incident()->cost, kHurtCost, 0.001);
  EXPECT_THAT(story.suspects(), ElementsAre("/batch"));
  const Incident ended = story.detector.ended().at(0);
  EXPECT_EQ(ended.end, 630);
  EXPECT_EQ(ended.suspects.at(0).workload->path, "/batch");
  EXPECT_GT(ended.plot->points().size(), 20);
}

TEST(State, OneThatIsAheadOfAClockThatWasSetBackIsNotRestored) {
  const TempTree tree;
  const auto keeper = [&] {
    return StateKeeper(StateFolder::open(tree.path("state"), getuid()), "cpu", "events", {});
  };
  Story story;
  story.now = unix_time() + 3600;
  story.pass(60, {kWell});
  keeper().finish(story.detector.state());
  EXPECT_FALSE(keeper().load(unix_time()));
}

class StateKeeperTest : public testing::Test {
 protected:
  StateKeeper keeper() const {
    return {StateFolder::open(tree_.path("state"), getuid()), "cpu", "events", {}};
  }

  // Returns the log.
  std::string load_after_writing(const std::string& bytes) const {
    tree_.write("state/state.jsonl.gz", bytes);
    testing::internal::CaptureStderr();
    const bool loaded = keeper().load(1e6).has_value();
    EXPECT_THAT(*list_folder(tree_.path("state")),
                ElementsAre(loaded ? "state.jsonl.gz" : "state.jsonl.gz.unused"));
    tree_.remove("state");
    return testing::internal::GetCapturedStderr();
  }

  static void await_save(StateKeeper& keeper) {
    while (!keeper.is_due(Time::max(), false)) std::this_thread::sleep_for(1ms);
  }

  TempTree tree_;
};

TEST_F(StateKeeperTest, AFileThatCannotBeUsedIsSetAsideWithTheReason) {
  const auto file = [](UnixSeconds time, const char* cpu = "cpu", const char* events = "events") {
    return gzip(state_text({time, cpu, events, Story::after_calm().detector.state()}));
  };
  const std::string good = file(1e6);
  std::string flipped = good;
  flipped[good.size() - 6] ^= 1;
  const std::vector<std::pair<std::string, std::string>> cases{
      {good, "restored the baselines of 1 workloads"},
      {flipped, "it is damaged"},
      {good.substr(0, good.size() - 4), "it is damaged"},
      {"", "it is damaged"},
      {gzip("[]\n"), "it is damaged"},
      {gzip("{\"version\": 2}\nanything"), "from a newer version"},
      {file(1e6 - 25 * 3600), "more than a day old"},
      {file(1e6 + 3600), "ahead of the clock"},
      {file(1e6, "\x1b[1mother"), "from another CPU (\\x1b[1mother)"},
      {file(1e6, "cpu", "others"), "of other events"}};
  for (const auto& [bytes, words] : cases) EXPECT_THAT(load_after_writing(bytes), HasSubstr(words));
}

TEST_F(StateKeeperTest, ItSavesSeldomAndSoonerAroundAnIncident) {
  StateKeeper saving = keeper();
  EXPECT_FALSE(saving.is_due(Time(59s), false));
  EXPECT_TRUE(saving.is_due(Time(60s), false));
  saving.start_saving({}, Time(60s));
  await_save(saving);
  EXPECT_FALSE(saving.is_due(Time(659s), false));
  EXPECT_TRUE(saving.is_due(Time(660s), false));
  EXPECT_FALSE(saving.is_due(Time(119s), true));
  EXPECT_TRUE(saving.is_due(Time(120s), true));
  saving.note_news();
  EXPECT_FALSE(saving.is_due(Time(79s), false));
  EXPECT_TRUE(saving.is_due(Time(80s), false));
}

TEST_F(StateKeeperTest, AFailedWriteIsAProblemAndLeavesTheOldFile) {
  StateKeeper saving = keeper();
  saving.finish(Story::after_calm().detector.state());
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit tiny{100, limit.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tiny);
  saving.start_saving(eventful_story().detector.state(), {});
  await_save(saving);
  setrlimit(RLIMIT_FSIZE, &limit);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(saving.problem().value().message, HasSubstr("File too large"));
  EXPECT_THAT(*list_folder(tree_.path("state")), ElementsAre("state.jsonl.gz"));
  EXPECT_EQ(keeper().load(unix_time()).value().detector.watches.size(), 1);
  saving.start_saving({}, {});
  await_save(saving);
  EXPECT_FALSE(saving.problem());
}

}  // namespace llc
