#include <gmock/gmock.h>

#include <clocale>

#include "cli/record/writer.h"
#include "cli/stat/table.h"
#include "cli/top/headlines.h"
#include "cli/top/view.h"
#include "support/ticks.h"

namespace llc {

using namespace std::chrono_literals;
using testing::ElementsAre;

namespace {

void add_task(StatTable& table, const Task& task, int cpu, Tally references, Tally misses,
              EventTick event = {}) {
  event.enabled = event.running = 1s;
  const Tick tick{.cpus = {{cpu, 0, {event, event}}}};
  table.add(task, tick.cpus.front(), {.path = "/"}, {{references, misses}});
  table.add_gaps(gaps_in(tick));
}

std::vector<std::string> texts_of(const std::vector<Remote::Headline>& headlines) {
  std::vector<std::string> texts;
  texts.reserve(headlines.size());
  for (const Remote::Headline& headline : headlines) texts.push_back(headline.text);
  return texts;
}

Json snapshot_for_top(Findings findings) {
  Ticker ticker({.instructions_event = kInstructions});
  ticker.tick({{7, "web", "/web", 1000, 250, 0, 3000, 2000}});
  return Json::parse(
      render_json({.events = {{"references"}, {"misses"}, {"instructions"}, {"cycles"}},
                   .measuring = true,
                   .figures = ticker.model.figures(),
                   .findings = std::move(findings)}));
}

Remote as_top_reads(const Json& snapshot) { return parse_remote(snapshot.dump()).value(); }

}  // namespace

TEST(Top, ShowsInstructionsPerCycleWhereTheyAreCounted) {
  Json snapshot = snapshot_for_top({});
  const TopView view;
  const auto table = [&] {
    const Remote remote = as_top_reads(snapshot);
    return view.header(remote) + "\n" + view.line(remote, remote.cgroups.front());
  };
  EXPECT_EQ(table(),
            "  HIT%    +/-   REFS/S MISSES/S   IPC  NAME\n"
            "  75.0    0.0       1k      250  1.50  /web");
  snapshot["cgroups"][0]["windows"]["10s"].erase("instructions_per_cycle");
  EXPECT_THAT(table(), testing::EndsWith("250     -  /web"));
  snapshot["events"].erase("cycles");
  EXPECT_THAT(table(), testing::EndsWith("MISSES/S  NAME\n  75.0    0.0       1k      250  /web"));
}

TEST(Top, LeadsWithTheIncidentsOrTheVerdict) {
  using enum Remote::Headline::Tone;
  using testing::FieldsAre;
  const auto web = std::make_shared<const Workload>(Workload{.path = "/web"});
  Json snapshot = snapshot_for_top(
      {.open = {{.workload = web, .seconds = 20, .cost = 0.2},
                {.workload = web, .seconds = 30, .cost = 0.1, .recovered = true}}});
  snapshot["incidents"][0]["summary"] = "\x1b[2J is slower.";
  EXPECT_THAT(as_top_reads(snapshot).headlines,
              ElementsAre(FieldsAre("\\x1b[2J is slower.", bad),
                          FieldsAre(testing::StartsWith("/web has recovered"), good)));
  EXPECT_THAT(as_top_reads(snapshot_for_top({.judged = 2})).headlines,
              ElementsAre(FieldsAre(testing::StartsWith("All is well"), good)));
  EXPECT_THAT(as_top_reads(snapshot_for_top({.learning = 2})).headlines,
              ElementsAre(FieldsAre(testing::StartsWith("Still learning"), plain)));
}

TEST(Top, NeverSaysThatAllIsWellForAnOlderDaemon) {
  Json snapshot = snapshot_for_top({.judged = 2});
  snapshot.erase("verdict");
  snapshot.erase("incidents");
  EXPECT_THAT(texts_of(as_top_reads(snapshot).headlines),
              ElementsAre("This daemon is too old to report incidents."));
}

TEST(Headlines, WrapAtSpacesAndThoseThatDoNotFitAreCounted) {
  const std::vector<Remote::Headline> three(3, {"web is slower, because of backup.service."});
  EXPECT_EQ(fit_headlines(three, 41, 4).size(), 3);
  EXPECT_EQ(fit_headlines(three, 40, 6).size(), 6);
  EXPECT_THAT(texts_of(fit_headlines(three, 40, 4)),
              ElementsAre("web is slower, because of", "  backup.service.",
                          "And 2 more. top --once lists them all."));
}

TEST(Headlines, AnEndlessNameCostsTheMiddleAndNotTheSuspect) {
  const Remote::Headline endless{std::string(4000, 'x') + " because of backup."};
  EXPECT_THAT(
      texts_of(fit_headlines({endless, endless}, 20, 6)),
      ElementsAre(std::string(20, 'x'), "  " + std::string(18, 'x'), "  ...", "  xx because of",
                  "  backup.", "And 1 more. top --once lists them all."));
}

TEST(Headlines, AWideLetterTakesTwoColumnsAndIsNeverCut) {
  ASSERT_NE(std::setlocale(LC_CTYPE, "C.UTF-8"), nullptr);
  const auto lines = texts_of(fit_headlines({{"日本語日本語日本語"}}, 11, 9));
  std::setlocale(LC_CTYPE, "C");
  EXPECT_THAT(lines, ElementsAre("日本語日本", "  語日本語"));
}

TEST(StatTable, ShowsAMarginWhenSamplingButNeverInLlcstatsLayout) {
  for (const StatBy by : {StatBy::process, StatBy::process_and_cpu}) {
    StatTable table(by, false);
    add_task(table, {.pid = 7}, 0, {101'000, 1000}, {10'100, 100},
             {.samples = 2000, .period = 101});
    Json json;
    table.add_to(json);
    EXPECT_NEAR(json["rows"][0]["hit_ratio_margin"], 0.0199, 0.0001);
    EXPECT_EQ(table.text().find("90.00%   1.99%") != std::string::npos, by == StatBy::process);
  }
}

TEST(StatTable, ShowsWorkloadsByNameAndAddsThePathOnlyToNamesakes) {
  StatTable table(StatBy::cgroup, false);
  const EventTick event{.enabled = 1s, .running = 1s};
  for (const std::string path : {"/s/web.service", "/s/dbus.service", "/u/dbus.service"}) {
    table.add({}, {0, 0, {event, event}}, {.path = path, .unit = path.substr(3)}, {{{4}, {1}}});
  }
  for (const char* row : {"% web.service\n", "% dbus.service (/u/dbus.service)\n"}) {
    EXPECT_NE(table.text().find(row), std::string::npos) << table.text();
  }
}

TEST(StatTable, ShowsNoRatioOfThrottledCounts) {
  StatTable table(StatBy::cpu, false);
  add_task(table, {}, 0, {100}, {90}, {.throttled = true});
  EXPECT_EQ(table.text(),
            "CPU     REFERENCE         MISS    HIT%\n"
            "0             100           90       -\n"
            "Total References: 100 Total Misses: 90 Hit Rate: -\n");
}

TEST(StatTable, ShowsNoRatioIfACpuWasNotMeasured) {
  StatTable table(StatBy::process, false);
  add_task(table, {}, 0, {100}, {5});
  table.add_gaps({.unmeasured_cpu = true});
  Json json;
  table.add_to(json);
  EXPECT_TRUE(json["rows"][0]["hit_ratio"].is_null() && json["total"]["hit_ratio"].is_null());
}

TEST(StatTable, HasLlcstatsColumns) {
  StatTable table(StatBy::process_and_cpu, true);
  add_task(table, {.pid = 4242, .tid = 4243, .comm = {'d', 'b'}}, 17, {1000}, {250});
  add_task(table, {.pid = 7, .tid = 7, .comm = {'s', 'h'}}, 0, {100}, {300});
  EXPECT_EQ(table.text(),
            "PID      TID      NAME             CPU     REFERENCE         MISS    HIT%\n"
            "7        7        sh               0             100          300   0.00%\n"
            "4242     4243     db               17           1000          250  75.00%\n"
            "Total References: 1100 Total Misses: 550 Hit Rate: 50.00%\n");
}

TEST(RecordWriter, ScalesASharedCounterAndLeavesOutOneThatDidNotRun) {
  const std::vector<Event> events{
      {"references", "", Level::l3}, {"misses", "", Level::l3}, {.name = "cpu", .extra = true}};
  const CpuTick cpu{3, 0, {{10, 50us, 25us}, {2, 50us, 25us}, {0, 50us, 0us}}};
  RecordWriter csv(RecordFormat::csv, events, false);
  csv.add(1700000000s + 5us, 0, cpu, nullptr);
  EXPECT_EQ(csv.take(),
            "time,cpu,seconds,late,level,references,misses,extra_cpu\n1700000000.000005000,3,0."
            "000050000,0,l3,20,4,\n");
  RecordWriter json(RecordFormat::jsonl, events, false);
  json.add(1s, 2, cpu, nullptr);
  EXPECT_EQ(
      json.take(),
      R"({"time":1.000000000,"cpu":3,"seconds":0.000050000,"late":2,"level":"l3","references":20,"misses":4,"extra_cpu":null})"
      "\n");
}

TEST(DaemonUrl, TakesWhatPeopleType) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"db1", "http://db1:10047"},
      {"HTTPS://db1", "https://db1:443"},
      {"HTTP://db1/", "http://db1:80"},
      {"http://[::1]:9/metrics", "http://[::1]:9"},
      {"10.0.0.1:8080/llc/api/v1/snapshot", "http://10.0.0.1:8080/llc"}};
  for (const auto& [typed, meant] : cases) EXPECT_EQ(parse_daemon_url(typed).value().text(), meant);
  for (const char* bad : {"", "ftp://db1", "db1:port", "db1/a b", "db1:99999"}) {
    EXPECT_FALSE(parse_daemon_url(bad)) << bad;
  }
}

}  // namespace llc
