#include <gtest/gtest.h>

#include "base/cpu_list.h"
#include "base/duration.h"
#include "base/files.h"
#include "support/temp_tree.h"

namespace llc {

using namespace std::chrono_literals;

TEST(Duration, ReadsUnitsFractionsAndSums) {
  EXPECT_EQ(parse_duration("50us").value(), 50us);
  EXPECT_EQ(parse_duration("100ms").value(), 100ms);
  EXPECT_EQ(parse_duration("1.5s").value(), 1500ms);
  EXPECT_EQ(parse_duration("1m30s").value(), 90s);
  EXPECT_EQ(parse_duration(" 10 S ").value(), 10s);
}

TEST(Duration, RefusesTheRest) {
  for (const char* text : {"", "10", "s", "-1s", "1x", "1e3s", "infs", "nans", "1m30", "366d"}) {
    EXPECT_FALSE(parse_duration(text)) << text;
  }
}

TEST(Duration, IsSpelledInItsLargestWholeUnit) {
  EXPECT_EQ(format_duration(300s), "5m");
  EXPECT_EQ(format_duration(90s), "90s");
  EXPECT_EQ(format_duration(1500ms), "1500ms");
  EXPECT_EQ(format_duration(2h), "2h");
}

TEST(CpuList, ReadsAndWritesTheKernelsNotation) {
  EXPECT_EQ(parse_cpu_list("4-5,0-1,1\n").value(), (CpuList{0, 1, 4, 5}));
  EXPECT_EQ(parse_cpu_list("\n").value(), CpuList{});
  EXPECT_EQ(format_cpu_list({0, 1, 2, 4, 6, 7}), "0-2,4,6-7");
  for (const char* text : {"a", "1-", "-1", "3-1", "1-2-3", "1,,2", "0-4000000000"}) {
    EXPECT_FALSE(parse_cpu_list(text)) << text;
  }
}

TEST(Files, RefusesAFilePastTheLimit) {
  const TempTree tree;
  EXPECT_EQ(read_file(tree.write("ten", "0123456789"), 10).value(), "0123456789");
  EXPECT_EQ(read_file(tree.path("ten"), 9).error().code, EFBIG);
  EXPECT_EQ(read_file("/dev/zero").error().code, EFBIG);
  EXPECT_EQ(read_file(tree.path("none")).error().code, ENOENT);
}

}  // namespace llc
