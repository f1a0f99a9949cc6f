#include <gmock/gmock.h>

#include <ctime>

#include "recording/read.h"

namespace llc {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

// The lines of one interval of `perf stat -x,`, from each one's count, event and cgroup.
std::string perf_lines(int second, const std::vector<std::array<const char*, 3>>& counts) {
  std::string text;
  for (const auto& [count, event, cgroup] : counts) {
    const std::string place = cgroup == nullptr ? "" : std::string(cgroup) + ",";
    text += fmt::format("{:6}.000000000,{},,{},{}{},100.00,,\n", second, count, event, place,
                        count[0] == '<' ? 0 : 1000);
  }
  return text;
}

TEST(PerfReader, ReadsThePlainLayout) {
  const Reading reading(R"(#           time             counts unit events
     1.000000000          1,234,567      cache-references                                          
     1.000000000                567      cache-misses                     #    0.046 % of all cache refs
     1.000000000              9,000      instructions                     #    1.50  insn per cycle
     1.000000000                                                          #    0.20  stalled cycles per insn
     1.000000000              6,000      cpu-cycles                       #    3.000 GHz
     1.000000000    <not supported>      LLC-loads
     1.000000000           2,000.13 msec cpu-clock                        #    2.000 CPUs utilized
#           time             counts unit events
     2.000000000                 20      cache-references
     2.000000000                 10      cache-misses
     2.000000000      <not counted>      instructions                                 (0.00%)
     2.000000000              6,000      cpu-cycles                       #    3.000 GHz  (50.01%)

 Performance counter stats for 'system wide':

           1,234,587      cache-references
              507.46 msec cpu-clock
)");
  EXPECT_THAT(reading.rows(), ElementsAre("1 1 / 1234567 567 9000 6000", "2 1 / 20 10"));
  EXPECT_EQ(reading.intervals.at(0).rows.at(0).cpu_seconds, std::nullopt);
  EXPECT_THAT(reading.warnings, ElementsAre(StartsWith("f:12: the events took turns")));
}

TEST(PerfReader, ReadsTheNumbersOfAnyLocale) {
  for (const auto& [count, clock] : {std::pair("12345678", "1500.00"),
                                     {"12,345,678", "1,500.00"},
                                     {"12.345.678", "1.500,00"},
                                     {"12 345 678", "1 500,00"},
                                     {"12\u202f345\u202f678", "1\u202f500,00"},
                                     {"12\u2019345\u2019678", "1'500.00"},
                                     {"1,23,45,678", "1,500.00"}}) {
    const Reading reading(fmt::format(
        "     1.000000000 {0:>18}      cache-references      a b (1) #  1 M/sec  (99,00%)\n"
        "     1.000000000 {0:>18}      cache-misses          a b (1)\n"
        "     1.000000000 {1:>18} msec task-clock            a b (1)\n",
        count, clock));
    ASSERT_THAT(reading.rows(), ElementsAre("1 1 /a b (1) 12345678 12345678")) << count;
    EXPECT_EQ(reading.intervals[0].rows[0].cpu_seconds, 1.5) << clock;
  }
}

TEST(PerfReader, ReadsAnySeparator) {
  for (const char* separator : {",", ";", "\t", " ", "|", "::"}) {
    for (const char* point : {".", ","}) {
      const Reading reading(
          fmt::format(
              "     1.000000000{0}30{0}{0}cpu/event=0x2e,umask=0x4f/{0}a,b{0}998{0}100{1}00{0}{0}\n"
              "     "
              "1.000000000{0}10{0}{0}cpu/event=0x2e,umask=0x41/{0}a,b{0}998{0}100{1}00{0}3{0}%\n"
              "     1.000000000{0}{0}{0}{0}{0}{0}0.20{0}a metric\n"
              "     1.000000000{0}250{1}00{0}msec{0}task-clock{0}a,b{0}998{0}100{1}00{0}{0}\n"
              "     1.000000000{0}<not "
              "counted>{0}{0}cpu/event=0x2e,umask=0x4f/{0}7{0}0{0}100{1}00{0}{0}\n"
              "     1.000000000{0}<not "
              "counted>{0}{0}cpu/event=0x2e,umask=0x41/{0}7{0}0{0}100{1}00{0}{0}\n"
              "         "
              "summary{0}30{0}{0}cpu/event=0x2e,umask=0x4f/{0}a,b{0}998{0}100{1}00{0}{0}\n",
              separator, point),
          {.references = "cpu/event=0x2e,umask=0x4f/", .misses = "cpu/event=0x2e,umask=0x41/"});
      ASSERT_THAT(reading.rows(), ElementsAre("1 1 /7 0 0", "1 1 /a,b 30 10")) << separator;
      EXPECT_EQ(reading.intervals[0].rows[1].cpu_seconds, 0.25);
      EXPECT_THAT(reading.warnings, IsEmpty());
    }
  }
}

TEST(PerfReader, PairsOnlyEventsThatBelongTogether) {
  const auto rows = [](const std::vector<std::array<const char*, 3>>& counts,
                       const ReadOptions& options = {}) {
    return Reading(perf_lines(1, counts), options).rows();
  };
  const auto refused = ElementsAre(StartsWith("f:1: found no references and misses that belong"));
  EXPECT_THAT(rows({{"9", "cache-references"}, {"2", "LLC-load-misses"}}), refused);
  EXPECT_THAT(rows({{"9", "cache-references:u"}, {"2", "cache-misses:k"}}), refused);
  EXPECT_THAT(rows({{"9", "cache-references"}, {"2", "cache-misses"}}, {.misses = "r1"}), refused);
  EXPECT_THAT(rows({{"9", "cache-references"}, {"5", "LLC-loads"}, {"2", "LLC-load-misses"}}),
              ElementsAre("1 1 / 5 2"));
  EXPECT_THAT(rows({{"<not supported>", "cache-references"},
                    {"<not supported>", "cache-misses"},
                    {"5", "LLC-loads:u"},
                    {"2", "LLC-load-misses:uD"},
                    {"7", "instructions:k"},
                    {"8", "cycles:u"}}),
              ElementsAre("1 1 / 5 2"));
  EXPECT_THAT(rows({{"9", "LONGEST_LAT_CACHE.REFERENCE"}, {"2", "longest_lat_cache.miss"}}),
              ElementsAre("1 1 / 9 2"));
  EXPECT_THAT(rows({{"9", "cache-references"},
                    {"3", "cache-misses"},
                    {"5", "LLC-loads"},
                    {"2", "LLC-load-misses"}},
                   {.misses = "LLC-load-misses"}),
              ElementsAre("1 1 / 5 2"));
  EXPECT_THAT(rows({{"9", "mine:u"}, {"2", "yours:u"}}, {.references = "mine", .misses = "Yours"}),
              ElementsAre("1 1 / 9 2"));
}

TEST(PerfReader, AddsUpKindsOfCoreButNotRepeats) {
  const Reading reading(perf_lines(1, {{"9", "cpu_core/cache-references/"},
                                       {"90", "cpu_atom/cache-references/"},
                                       {"2", "cpu_core/cache-misses/"},
                                       {"<not counted>", "cpu_atom/cache-misses/"},
                                       {"7", "cpu_core/instructions:u/"},
                                       {"70", "cpu_atom/instructions/u"},
                                       {"8", "cycles:u"},
                                       {"8", "cycles:u"}}));
  EXPECT_THAT(reading.rows(), ElementsAre("1 1 / 99 2 77 8"));
}

TEST(PerfReader, AParentKeepsOnlyWhatItsChildrenDoNotHave) {
  std::vector<std::array<const char*, 3>> counts;
  for (const auto& [cgroup, references, misses] : {std::array{"", "1000", "100"},
                                                   {"a.slice/b/c", "10", "1"},
                                                   {"a.slice", "300", "30"},
                                                   {"a.slice-2", "5", "5"},
                                                   {"/a.slice/b/", "200", "31"}}) {
    counts.push_back({references, "cache-references", cgroup});
    counts.push_back({misses, "cache-misses", cgroup});
  }
  const Reading reading(perf_lines(1, counts));
  EXPECT_THAT(reading.rows(),
              ElementsAre("1 1 other 695 65", "1 1 /a.slice 100 0", "1 1 /a.slice-2 5 5",
                          "1 1 /a.slice/b 190 30", "1 1 /a.slice/b/c 10 1"));
  EXPECT_THAT(reading.warnings, ElementsAre(HasSubstr("some cgroups contain others")));
}

TEST(PerfReader, AStarvedCounterIsNotAZero) {
  const Reading reading(perf_lines(1, {{"50", "cache-references", "/"},
                                       {"5", "cache-misses", "/"},
                                       {"9", "cache-references", "a"},
                                       {"7", "cache-references", "b"},
                                       {"1", "cache-misses", "b"}}) +
                        "     1.000000000,<not counted>,,cache-misses,a,0,0.00,,\n");
  EXPECT_THAT(reading.rows(), ElementsAre("1 1 /b 7 1"));
  EXPECT_THAT(reading.warnings, testing::Contains(HasSubstr("are not known in this interval")));
}

TEST(PerfReader, SkipsALastLineWhereverItWasCut) {
  const auto interval = [](int second) {
    return perf_lines(second, {{"50", "cache-references", "/"},
                               {"25", "cache-misses", "/"},
                               {"20", "cache-references", "ab"},
                               {"10", "cache-misses", "ab"}});
  };
  const std::string text = interval(1) + interval(2);
  const std::size_t last_line = text.rfind("     2.");
  for (std::size_t size = last_line + 6; size < text.rfind(".00,,"); ++size) {
    const Reading cut(text.substr(0, size));
    EXPECT_THAT(cut.rows(), ElementsAre("1 1 other 30 15", "1 1 /ab 20 10"))
        << text.substr(0, size);
    EXPECT_THAT(cut.warnings, testing::Contains(std::string("f:8: ") + kSkippedLastLine));
  }
  EXPECT_EQ(Reading(text.substr(0, text.size() - 1)).rows(), Reading(text).rows());
}

TEST(PerfReader, TheFirstIntervalStartsWithPerfAndTheLastMayBeShort) {
  const auto interval = [](int second) {
    return perf_lines(second, {{"9", "cache-references"}, {"2", "cache-misses"}});
  };
  EXPECT_THAT(Reading(interval(5) + interval(6)).rows(), ElementsAre("5 5 / 9 2", "6 1 / 9 2"));
  EXPECT_THAT(Reading(interval(5) + interval(10) + interval(60) + interval(65)).rows(),
              ElementsAre("5 5 / 9 2", "10 5 / 9 2", "60 5 / 9 2", "65 5 / 9 2"));
}

TEST(PerfReader, CountsFromTheStartOfEachRun) {
  const std::string run = perf_lines(1, {{"9", "cache-references"}, {"2", "cache-misses"}}) +
                          "a line of the command\n" +
                          perf_lines(2, {{"9", "cache-references"}, {"2", "cache-misses"}});
  const Reading reading("# started on Tue Nov 14 22:13:20 2023\n\n" + run +
                        "# started on Tue Nov 14 22:14:20 2023\n\n" + run);
  std::tm local{.tm_sec = 20,
                .tm_min = 13,
                .tm_hour = 22,
                .tm_mday = 14,
                .tm_mon = 10,
                .tm_year = 123,
                .tm_isdst = -1};
  const auto row = [start = std::mktime(&local)](int second) {
    return fmt::format("{} 1 / 9 2", start + second);
  };
  EXPECT_THAT(reading.rows(), ElementsAre(row(1), row(2), row(61), row(62)));
  EXPECT_THAT(reading.warnings, ElementsAre(StartsWith("f:5: skipped \"a line of the command\"")));
}

TEST(PerfReader, AnErrorGivesTheLineAndTheCause) {
  const std::string start = perf_lines(2, {{"9", "cache-references"}, {"2", "cache-misses"}});
  const std::vector<std::pair<std::string, std::string>> cases{
      {start + perf_lines(1, {{"9", "cache-references"}}), "f:3: time runs backwards, from 2 to 1"},
      {start + perf_lines(3, {{"9x", "cache-references"}}), "f:3: expected a count, not \"9x\""},
      {start + perf_lines(3, {{"-9", "cache-references"}}), "f:3: expected a count, not \"-9\""},
      {start + "3.000000000,9,,cache-misses,\"1,000,000\",100.00,,\n", "f:3: a spreadsheet seems"},
      {start + "     3.0,9,,cache-references\n", "f:3: expected an event, and then its running"},
      {start + "9,,cache-references,1000,100.00,,\n", "f:3: this count has no time, like the"},
      {start + "312.32,msec,task-clock,312317683,100.00,,\n", "f:3: this count has no time"},
      {"1,000123456;9;;cache-references;1000;100,00;;\n", "f:1: the time has a decimal comma"},
      {"# started on Tue Nov 14 22:13:20 2023\n1,0001;2,50;msec;task-clock;1000;100;;\n",
       "f:2: the time has a decimal comma"},
      {"     1.000000000,9,,cache-references,1000,50.00,,\n"
       "     1.000000000,<not counted>,,cache-misses,0,0.00,,\n",
       "f:2: no interval has counts of both the references and the misses"},
      {"     1.000100000          12x      cache-misses\n", "f:1: expected a count, not \"12x\""},
      {"     0.101604051,CPU0,154,,cache-misses,105637827,100.00,,\n", "f:1: perf has counted"},
      {"     0.101615242 S0        2       2765      cache-misses\n", "f:1: perf has counted \"S0"},
      {"{\"interval\" : 0.101793395, \"counter-value\" : \"2\"}\n", "f:1: perf's JSON cannot be"},
      {"\n Performance counter stats for 'true':\n", "f:2: this output of perf has no intervals"},
      {"# started on Tue Nov 14 22:13:20 2023\n\n50,,cache-misses,833711,100.00,,\n",
       "f:3: this output of perf has no intervals"},
      {perf_lines(1, {{"9", "cache-references", "a"}, {"2", "cache-misses", "b"}}),
       "f:1: no cgroup has both references and misses"},
  };
  for (const auto& [text, error] : cases) EXPECT_THAT(Reading(text).error, StartsWith(error));
}

TEST(PerfReader, ASpaceDoesNotEndAPlainLine) {
  const Reading cut(
      "     1.000000000                 20      cache-references      a\n"
      "     1.000000000                 10      cache-misses          a\n"
      "     1.000000000                  9      cache-references      a b\n"
      "     1.000000000                  2      cache-misses          a ");
  EXPECT_THAT(cut.warnings, ElementsAre(std::string("f:4: ") + kSkippedLastLine));
  EXPECT_THAT(cut.rows(), ElementsAre("1 1 /a 20 10"));
}

TEST(PerfReader, ReadsOnAfterTotals) {
  const auto interval = [](int second) {
    return perf_lines(second,
                      {{"9", "cache-references", "summary"}, {"2", "cache-misses", "summary"}});
  };
  for (const char* totals :
       {"summary: 3 tests passed\n", "         summary,9,,cache-references,summary,1000,100.00,,\n",
        " Performance counter stats for 'system wide':\n\n"
        "            309.78 msec task-clock\n"
        "       0.157133923 seconds time elapsed\n"}) {
    EXPECT_THAT(Reading(interval(1) + totals + interval(2)).rows(),
                ElementsAre("1 1 /summary 9 2", "2 1 /summary 9 2"));
    EXPECT_THAT(Reading(interval(2) + totals + interval(1)).error,
                HasSubstr("time runs backwards"));
  }
}

TEST(PerfReader, TheNoiseOfRepeatedRunsIsNotACgroup) {
  for (const auto& [line, row] :
       {std::pair(",{},,{},1.23%,1000,100.00,,", "1 1 / 9 2"),
        {",{},,{},a,105.60%,1000,100.00,0.05,% of all", "1 1 /a 9 2"},
        {",{},,{},7,0,17%,1000,100,00,,", "1 1 /7 9 2"},
        {";{};;{};;1,23%;1000;100,00;;", "1 1 / 9 2"},
        {" {:18}      {}      ( +-  3.09% )", "1 1 / 9 2"},
        {" {:18}      {}    a   ( +-105.60% )  (50.00%)", "1 1 /a 9 2"}}) {
    const std::string layout = std::string("     1.000000000") + line + "\n";
    EXPECT_THAT(Reading(fmt::format(fmt::runtime(layout), 9, "cache-references") +
                        fmt::format(fmt::runtime(layout), 2, "cache-misses"))
                    .rows(),
                ElementsAre(row))
        << line;
  }
}

TEST(PerfReader, RefusesACommandOnAHybridCpu) {
  const auto rows = [](const char* core_percent, const char* atom_count, const char* atom_percent) {
    return Reading(fmt::format("     1.000000000,90,,cpu_core/cache-references/,1000,{0},,\n"
                               "     1.000000000,{1},,cpu_atom/cache-references/,1000,{2},,\n"
                               "     1.000000000,20,,cpu_core/cache-misses/,1000,{0},,\n"
                               "     1.000000000,{1},,cpu_atom/cache-misses/,1000,{2},,\n",
                               core_percent, atom_count, atom_percent))
        .rows();
  };
  const auto refused = ElementsAre(StartsWith("f:1: each kind of core counted for only a part"));
  EXPECT_THAT(rows("100.00", "<not counted>", "0.00"), refused);
  EXPECT_THAT(rows("60.01", "5", "40.00"), refused);
  EXPECT_THAT(rows("80.00", "5", "66.67"), ElementsAre("1 1 / 95 25"));
}

TEST(PerfReader, GenericNamesPerfsOwnPair) {
  const std::string text = perf_lines(
      1, {{"9", "cache-references"}, {"3", "cache-misses"}, {"5", "r4f2e"}, {"2", "r412e"}});
  EXPECT_THAT(Reading(text, {.references = "generic", .misses = "generic"}).rows(),
              ElementsAre("1 1 / 9 3"));
}

TEST(PerfReader, PairsInstructionsWithCyclesOrWarns) {
  const auto with = [](const char* one, const char* other) {
    return Reading(perf_lines(
        1, {{"9", "cache-references"}, {"2", "cache-misses"}, {"7", one}, {"8", other}}));
  };
  for (const Reading& whole : {with("inst_retired.any_p", "cpu_clk_unhalted.thread_p"),
                               with("inst_retired.any", "cycles")}) {
    EXPECT_THAT(whole.rows(), ElementsAre("1 1 / 9 2 7 8"));
    EXPECT_THAT(whole.warnings, IsEmpty());
  }
  for (const Reading& half : {with("instructions", "ref-cycles"), with("branches", "cycles")}) {
    EXPECT_THAT(half.rows(), ElementsAre("1 1 / 9 2"));
    EXPECT_THAT(half.warnings, ElementsAre(StartsWith("f:1: found only one of instructions and")));
  }
}

}  // namespace
}  // namespace llc
