#include <gmock/gmock.h>

#include "recording/csv_writer.h"
#include "recording/read.h"

namespace llc {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

const std::string kShortHeader = "time,cgroup,references,misses\n";

TEST(CsvReader, ReadsWhatSpreadsheetsSave) {
  for (const char* text : {
           "time,cgroup,seconds,references,misses\n1.5,/a,0.5,21000000,7\n2,/a,0.5,9,8\n",
           "\xef\xbb\xbftime,cgroup,seconds,references,misses\r\n1.5,/a,0.5,21000000,7\r\n"
           "2,/a,0.5,9,8\r\n",
           "\n# a note\nMisses , Time,note,CGROUP,references,seconds,,\n7,1.5,x,/a,21000000,0.5,,\n"
           "\n,,,,,\n# more\n 8 , 2 ,, /a ,9,0.5\n\n",
           "sep=;\ntime;cgroup;seconds;references;misses\n1,5;/a;0,5;2,1E+07;7\n2;/a;0,500;9;8,0\n",
           "time\tcgroup\tseconds\treferences\tmisses\n1.5\t/a\t0.5\t2.1e7\t7\n2\t/a\t.5\t9\t8\n",
           "\"time\",\"cgroup\",\"seconds\",\"references\",\"misses\"\n"
           "\"1,5\",\"/a\",\"0,5\",\"21000000\",\"7\"\n\"2\",\"/a\",\"0.5\",\"9\",\"8\"\n",
           "time,cgroup,seconds,references,misses\n1.5,/a,0.5,21000000,7\n"
           "cgroup,time,seconds,references,misses\n/a,2,0.5,9,8\n",
       }) {
    const Reading reading(text);
    EXPECT_THAT(reading.rows(), ElementsAre("1.5 0.5 /a 21000000 7", "2 0.5 /a 9 8")) << text;
    EXPECT_THAT(reading.warnings, IsEmpty()) << text;
  }
}

TEST(CsvReader, ARowThatWasNotCountedComesBackAsSuch) {
  Interval interval{1, 1, {{.workload = std::make_shared<const Workload>(Workload{.path = "/a"})}}};
  interval.rows[0].forget_counts();
  const Reading reading(recording_header() + recording_rows(interval, Level::l3));
  EXPECT_FALSE(reading.intervals.at(0).rows.at(0).measured);
}

TEST(CsvReader, SkipsATitleWithAWarning) {
  const Reading reading("Tuesday,,,\n" + kShortHeader + "1,/a,2,1\n");
  EXPECT_THAT(reading.rows(), ElementsAre("1 1 /a 2 1"));
  EXPECT_THAT(reading.warnings, ElementsAre("f:1: skipped what comes before the header"));
}

TEST(CsvReader, AnErrorGivesTheLineAndTheCause) {
  const std::string start = kShortHeader + "5,/a,2,1\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "f:1: the recording is empty"},
      {"\n1,/a,2,1\n", "f:2: expected a header"},
      {"time,cgroup,references\n", "f:1: the column misses is missing"},
      {"time,cgroup,references,misses,Misses\n", "f:1: there are two columns named misses"},
      {"time,cpu,seconds,references,misses\n", "f:1: this recording has a row for each CPU"},
      {"{\"time\":1,\"cpu\":0}\n", "f:1: this recording has a row for each CPU"},
      {std::string("\xff\xfet\0i\0m\0e\0", 10), "f:1: this is not UTF-8 text, but perhaps UTF-16"},
      {"time,cgroup,references,misses\r1,/a,2,1\r", "f:1: the lines end in CR alone"},
      {start + "6,/a,x,1\n", "f:3: references: expected a number from 0 to 1.8e+19, not \"x\""},
      {start + "#REF!,/a,2,1\n", "f:3: time: expected Unix seconds, not \"#REF!\""},
      {start + "6,/a,2,-1\n", "f:3: misses: expected a number"},
      {start + "6,/a,nan,1\n", "f:3: references: expected a number"},
      {start + "6,/a,1e30,1\n", "f:3: references: expected a number"},
      {start + "6,/a,,1\n", "f:3: references: expected a number, not an empty cell"},
      {start + "6,/a,\"420,000\",1\n", "f:3: references: expected a number that can be read in"},
      {"time;cgroup;references;misses\n6;/a;420.000;1\n", "f:2: references: expected a number"},
      {start + "2026-01-01 10:00,/a,2,1\n", "f:3: time: expected Unix seconds"},
      {start + "1700000000000,/a,2,1\n", "f:3: time: expected Unix seconds"},
      {start + "4,/a,2,1\n", "f:3: time runs backwards, from 5 to 4"},
      {start + "5,/a,2,1\n", "f:3: \"/a\" has a second row for the same cache and the time \"5\""},
      {start + "6,,2,1\n", "f:3: cgroup: expected a name"},
      {start + "6,/a,2\n7,/a,2,1\n", "f:3: expected 4 cells, as in the header, not 3"},
      {start + "6,/a,b,2,1\n", "f:3: expected 4 cells, as in the header, not 5"},
      {start + "6,\"/a,2,1\n7,/a,2,1\n", "f:3: a quote is never closed"},
      {start + std::string(kMaxLineBytes + 1, '1'), "f:3: the line is longer than 65536 bytes"},
      {"time,cgroup,seconds,references,misses\n1,/a,0,2,1\n", "f:2: seconds: expected a number"},
      {"time,cgroup,cache_id,references,misses\n1,/a,0.5,2,1\n", "f:2: cache_id: expected a whole"},
  };
  for (const auto& [text, error] : cases) EXPECT_THAT(Reading(text).error, StartsWith(error));
}

TEST(CsvReader, RefusesTooManyWorkloads) {
  std::string text = "time,cgroup,references,misses\n";
  for (std::size_t i = 0; i <= kMaxRecordedWorkloads; ++i) text += fmt::format("{0},w{0},2,1\n", i);
  EXPECT_THAT(Reading(text).error, StartsWith("f:100002: the recording has more than 100000"));
}

TEST(CsvReader, SkipsALastLineThatMayHaveBeenCut) {
  for (const auto& [start, last] : std::vector<std::pair<std::string, std::string>>{
           {kShortHeader + "10,/a,2000,1000\n", "11,\"/a\",2000,100100\n"},
           {"time,references,misses,cgroup\n10,2000,1000,/a\n", "11,2000,100100,/a\n"},
           {"time,cgroup,references,misses,level\n10,/a,2000,1000,l3\n", "11,/a,2000,100100,l3"},
           {"time,cgroup,references,misses,note\n10,/a,2000,1000,\n", "11,/a,2000,100100,"}}) {
    for (std::size_t size = 1; size < last.size(); ++size) {
      const Reading cut(start + last.substr(0, size));
      EXPECT_THAT(cut.rows(), ElementsAre("10 1 /a 2000 1000")) << last.substr(0, size);
      EXPECT_THAT(
          cut.warnings,
          ElementsAre(
              "f:3: skipped the last line, which has no newline and may have been cut off"));
    }
    const Reading whole(start + last);
    EXPECT_THAT(whole.rows(), ElementsAre("10 1 /a 2000 1000", "11 1 /a 2000 100100"));
    EXPECT_THAT(whole.warnings, IsEmpty());
  }
}

TEST(CsvReader, AGapIsNeitherZerosNorALongInterval) {
  const Reading reading(kShortHeader +
                        "10,/a,1,0\n70,/a,2,0\n72,/a,3,0\n74.5,/a,4,0\n76.5,/a,5,0\n99,/a,6,0\n"
                        "101,/a,7,0\n103,/a,8,0\n");
  EXPECT_THAT(reading.rows(),
              ElementsAre("10 2 /a 1 0", "70 2 /a 2 0", "72 2 /a 3 0", "74.5 2.5 /a 4 0",
                          "76.5 2 /a 5 0", "99 2 /a 6 0", "101 2 /a 7 0", "103 2 /a 8 0"));
}

TEST(CsvReader, AnEmptyCellWasNotCounted) {
  const Reading reading(
      "time,cgroup,references,misses,instructions,cycles\n1,/a,2,1,5,6\n1,/b,2,1,,6\n1,/"
      "c,2,1,0,0\n");
  EXPECT_THAT(reading.rows(), ElementsAre("1 1 /a 2 1 5 6", "1 1 /b 2 1", "1 1 /c 2 1 0 0"));
}

TEST(CsvReader, EscapesNamesThatAreNotPrintable) {
  const Reading reading(kShortHeader +
                        "1,\"/a\nb\",2,1\n1,/\x1b[2J\xff,2,1\n1,007,2,1\n2,/c,x,1\n");
  EXPECT_THAT(reading.error, StartsWith("f:6: "));
  EXPECT_THAT(Reading(kShortHeader + "1,\"/a\nb\",2,1\n1,/\x1b[2J\xff,2,1\n1,007,2,1\n").rows(),
              ElementsAre("1 1 /a\\x0ab 2 1", "1 1 /\\x1b[2J\\xff 2 1", "1 1 007 2 1"));
  EXPECT_THAT(reading.warnings, ElementsAre(HasSubstr("is not printable UTF-8")));
}

TEST(CsvReader, TakesLabelsFromThePathIfTheRecordingHasNone) {
  const Reading reading(kShortHeader + "1,/system.slice/getty@1.service,2,1\n1,/a.service/b,2,1\n" +
                            "1,/docker/" + std::string(64, 'c') + ",2,1\n" +
                            "2,/system.slice/getty@1.service,2,1\n",
                        {.cgroups = {.ignore = {{.owner = "getty@.service"}}}});
  const auto& rows = reading.intervals.at(0).rows;
  EXPECT_EQ(rows.at(0).workload->name(), "getty@1.service");
  EXPECT_TRUE(rows.at(0).workload->ignored);
  EXPECT_EQ(rows.at(1).workload->name(), "a.service/b");
  EXPECT_FALSE(rows.at(1).workload->ignored);
  EXPECT_EQ(rows.at(2).workload->name(), "docker cccccccccccc");
  EXPECT_EQ(reading.intervals.at(1).rows.at(0).workload, rows.at(0).workload);
}

TEST(CsvReader, AppliesRulesAndExclusions) {
  const Reading reading(
      kShortHeader + "1,/jobs/1,2,1\n1,/jobs/2,20,10\n1,/secret,5,4\n1,other,50,40\n",
      {.cgroups = {.rules = {{"^/jobs/", "jobs"}}, .exclude = {{.path = "secret"}}}});
  EXPECT_THAT(reading.rows(), ElementsAre("1 1 jobs 22 11", "1 1 other 55 44"));
}

TEST(CsvReader, RefusesIntervalsThatOverlap) {
  const std::string header = "time,cgroup,seconds,references,misses\n";
  EXPECT_THAT(
      Reading(header + "10,/a,1,2,1\n10.002,/b,1,2,1\n").error,
      StartsWith(
          "f:3: the interval of 1 seconds that ends at 10.002 overlaps the one that ends at 10."));
  for (const char* rows : {"10,/a,1,2,1\n10.5,/b,1,2,1\n", "10,/a,1000,2,1\n11,/a,1000,2,1\n",
                           "100,/a,60,2,1\n150,/a,60,2,1\n"}) {
    EXPECT_THAT(Reading(header + rows).error, StartsWith("f:3: the interval of ")) << rows;
  }
}

TEST(CsvReader, AllowsForRoundedTimesAndAClockThatWasSetBack) {
  EXPECT_THAT(Reading("time,cgroup,seconds,references,misses\n"
                      "10,/a,1.5,2,1\n11,/a,1.5,2,1\n70,/a,59.99,2,1\n70.1,/a,0.15,2,1\n")
                  .rows(),
              ElementsAre("10 1.5 /a 2 1", "11 1.5 /a 2 1", "70 59.99 /a 2 1", "70.1 0.15 /a 2 1"));
  EXPECT_THAT(Reading("time,cgroup,seconds,references,misses,level\n"
                      "100,/a,60,2,1,l3\n130,/a,60,2,1,l3\n")
                  .rows(),
              ElementsAre("100 60 /a 2 1", "130 60 /a 2 1"));
}

TEST(CsvReader, WarnsOfInstructionsWithoutCycles) {
  const Reading reading("time,cgroup,references,misses,instructions\n1,/a,2,1,5\n");
  EXPECT_THAT(reading.rows(), ElementsAre("1 1 /a 2 1"));
  EXPECT_THAT(reading.warnings, ElementsAre(StartsWith("f:1: found only one of instructions and")));
}

}  // namespace
}  // namespace llc
