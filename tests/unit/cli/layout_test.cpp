#include <gtest/gtest.h>

#include "cli/record/writer.h"
#include "cli/stat/table.h"
#include "cli/top/client.h"

namespace llc {

using namespace std::chrono_literals;

namespace {

void add_task(StatTable& table, const Task& task, int cpu, Tally references, Tally misses,
              EventTick event = {}) {
  event.enabled = event.running = 1s;
  const Tick tick{.cpus = {{cpu, 0, {event, event}}}};
  table.add(task, tick.cpus.front(), {.path = "/"}, {{references, misses}});
  table.add_gaps(gaps_in(tick));
}

}  // namespace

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
