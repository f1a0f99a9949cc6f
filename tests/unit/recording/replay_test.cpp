#include "recording/replay.h"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "base/text.h"
#include "incidents/detector.h"
#include "recording/cells.h"
#include "recording/csv_writer.h"
#include "recording/read.h"

namespace llc {
namespace {

WorkloadPtr recorded_workload(Workload workload) {
  return std::make_shared<const Workload>(std::move(workload));
}

const WorkloadPtr kCart = recorded_workload({.path = "/kubepods/pod1/c1",
                                             .runtime = "containerd",
                                             .container_id = "c1",
                                             .container = "007",
                                             .pod = "cart-7d9",
                                             .pod_namespace = "shop",
                                             .owner = "cart"});
const WorkloadPtr kBackup =
    recorded_workload({.path = "/backup.service", .unit = "backup.service"});

// A sampled host on which a backup slows a pod twice. It has a gap, and an idle interval.
std::vector<Interval> two_backups() {
  std::mt19937 random(1);
  std::normal_distribution<double> noise(1, 0.01);
  const auto usage = [&](const WorkloadPtr& workload, double references, double misses,
                         double instructions) {
    const auto sampled = [&](double mean) {
      return Count{std::round(mean * noise(random)), std::round(mean * mean * 1e-5)};
    };
    return Usage{workload,        1,    sampled(references),
                 sampled(misses), true, sampled(instructions),
                 sampled(2e9),    1e3,  noise(random)};
  };
  std::vector<Interval> intervals;
  for (int second = 0; second < 900; ++second) {
    if (second >= 100 && second < 110) continue;
    Interval& interval = intervals.emplace_back(1.7e9 + second + noise(random) / 1e3, 1.000017);
    if (second == 120) continue;
    const bool crowded = (second >= 300 && second < 400) || second >= 800;
    interval.rows.push_back(crowded ? usage(kCart, 1.5e7, 9e6, 1.5e9)
                                    : usage(kCart, 2e7, 1e6, 2e9));
    if (crowded) interval.rows.push_back(usage(kBackup, 9e7, 8e7, 1e9));
  }
  return intervals;
}

std::string recording_of(const std::vector<Interval>& intervals) {
  std::string text = recording_header();
  for (const Interval& interval : intervals) text += recording_rows(interval, Level::l3);
  return text;
}

auto fields_of(const Usage& usage) {
  return std::tie(*usage.workload, usage.cache_id, usage.references, usage.misses, usage.has_cycles,
                  usage.instructions, usage.cycles, usage.l2_prefetch_misses, usage.cpu_seconds);
}

auto fields_of(const Incident& incident) {
  std::vector<std::tuple<Workload, std::optional<int>, double>> named;
  named.reserve(incident.suspects.size() + incident.top_missers.size());
  for (const auto& [workload, cache, score] : incident.suspects) {
    named.emplace_back(*workload, cache, score);
  }
  for (const auto& [workload, cache, share] : incident.top_missers) {
    named.emplace_back(*workload, cache, share);
  }
  return std::tuple(*incident.workload, incident.start, incident.end, incident.cost, incident.cause,
                    incident.slowdown, incident.usual_hit_ratio, named);
}

TEST(Recording, ReadsBackExactlyWhatWasWritten) {
  const auto written = two_backups();
  const Reading reading(recording_of(written));
  EXPECT_EQ(reading.level, Level::l3);
  ASSERT_EQ(reading.intervals.size(), written.size());
  for (std::size_t i = 0; i < written.size(); ++i) {
    const Interval& read = reading.intervals[i];
    EXPECT_EQ(std::pair(read.end, read.seconds), std::pair(written[i].end, written[i].seconds));
    ASSERT_EQ(read.rows.size(), written[i].rows.size());
    for (std::size_t row = 0; row < read.rows.size(); ++row) {
      EXPECT_TRUE(fields_of(read.rows[row]) == fields_of(written[i].rows[row])) << i;
    }
  }
}

TEST(Recording, GivesTheIncidentsThatTheDetectorGaveAtTheTime) {
  const auto intervals = two_backups();
  Detector detector({});
  for (const Interval& interval : intervals) detector.add(interval);
  const Findings live = detector.findings();
  ASSERT_EQ(live.ended.size(), 1);
  ASSERT_EQ(live.open.size(), 1);
  ASSERT_EQ(live.ended[0].suspects.at(0).workload, kBackup);

  const std::string text = recording_of(intervals);
  Lines lines = lines_of(text);
  const auto replayed = replay(lines, {}, {});
  ASSERT_TRUE(replayed);
  ASSERT_EQ(replayed->incidents.size(), 2);
  EXPECT_TRUE(fields_of(replayed->incidents[0]) == fields_of(live.ended[0]));
  EXPECT_TRUE(fields_of(replayed->incidents[1]) == fields_of(live.open[0]));
}

TEST(Recording, HasTheLabelsThatSelectorsNeed) {
  const std::string text = recording_of(two_backups());
  Lines lines = lines_of(text);
  const auto replayed =
      replay(lines, {.cgroups = {.ignore = {{.pod_namespace = "shop", .owner = "cart"}}}}, {});
  ASSERT_TRUE(replayed);
  EXPECT_THAT(replayed->incidents, testing::IsEmpty());
}

TEST(Recording, FollowsANameThatIsLearntLate) {
  const auto unnamed = recorded_workload({.path = kCart->path, .container_id = "c1"});
  const Reading reading(recording_of({{1, 1, {{unnamed}}}, {2, 1, {{kCart}}}}));
  EXPECT_EQ(reading.intervals.at(0).rows.at(0).workload->name(), "container c1");
  EXPECT_EQ(reading.intervals.at(1).rows.at(0).workload->name(), "shop/cart-7d9/007");
}

TEST(Recording, KeepsNamesAsText) {
  for (const auto& [bytes, cell] : {std::pair("=1+1", "'=1+1"),
                                    {" @SUM(A1)", "\"' @SUM(A1)\""},
                                    {"-x", "'-x"},
                                    {"'a", "''a"},
                                    {"007", "'007"},
                                    {"1e5", "'1e5"},
                                    {"/a,\"b\" ", "\"/a,\"\"b\"\" \""},
                                    {"/a\n\x1b\xff\\x0a", "/a\\x0a\\x1b\\xff\\x5cx0a"}}) {
    const auto workload = recorded_workload({.path = printable(bytes), .unit = printable(bytes)});
    EXPECT_EQ(cell_of_name(workload->path), cell);
    const Reading reading(recording_of({{1, 1, {{workload}}}}));
    EXPECT_TRUE(*reading.intervals.at(0).rows.at(0).workload == *workload) << cell;
    EXPECT_THAT(reading.warnings, testing::IsEmpty());
  }
}

TEST(Recording, IsNotRegroupedByRules) {
  const Reading reading(recording_of({{1, 1, {{kBackup}}}}),
                        {.cgroups = {.rules = {{"^/backup", "jobs"}}}});
  EXPECT_THAT(reading.rows(), testing::ElementsAre("1 1 /backup.service 0 0"));
}

}  // namespace
}  // namespace llc
