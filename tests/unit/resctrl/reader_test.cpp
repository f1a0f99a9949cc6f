#include "resctrl/reader.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <future>

#include "resctrl/probe.h"
#include "resctrl/tree.h"
#include "support/fake_resctrl.h"
#include "support/fixture_host.h"

namespace llc {

class ResctrlRead : public testing::Test {
 protected:
  using Traffic = std::map<std::string, double>;

  ResctrlFigures figures(std::size_t limit, const ResctrlReader::Managed& managed) {
    return reader_.figures_of(scan_resctrl(host_.paths(), reader_.next_request(limit, managed)),
                              managed);
  }

  std::optional<ResctrlRow> read(const std::string& group, int cache = 0) {
    for (const ResctrlRow& row : figures(32, {}).rows) {
      if (row.group == group && row.cache_id == cache) return row;
    }
    return std::nullopt;
  }

  FixtureHost host_{1};
  FakeResctrl fake_{host_};
  ResctrlReader reader_{[](const std::string& path) {
    return std::make_shared<const Workload>(Workload{.path = path});
  }};
};

TEST_F(ResctrlRead, SubtractsChildrenFromTheirOwnParent) {
  for (const char* group : {"/mon_groups/web", "/gold", "/gold/mon_groups/db"}) {
    fake_.add_group(group);
  }
  fake_.set("", "1000", "0", "0");
  fake_.set("/mon_groups/web", "300", "0", "0");
  fake_.set("/gold", "500", "0", "0");
  fake_.set("/gold/mon_groups/db", "450", "0", "0");
  EXPECT_EQ(read("/")->occupancy_bytes, 700);
  EXPECT_EQ(read("/gold")->occupancy_bytes, 50);
  EXPECT_EQ(read("/gold/mon_groups/db")->occupancy_bytes, 450);
  const ResctrlFigures limited = figures(1, {});
  EXPECT_EQ(limited.groups, 4U);
  ASSERT_EQ(limited.rows.size(), 1U);
  EXPECT_EQ(limited.rows[0].occupancy_bytes, 700);
}

TEST_F(ResctrlRead, CountsSubNumaFoldersOnce) {
  fake_.set("", "900", "0", "0", "mon_L3_01");
  fake_.set("", "400", "0", "0", "mon_L3_01/mon_sub_L3_02");
  fake_.set("", "500", "0", "0", "mon_L3_01/mon_sub_L3_03");
  EXPECT_EQ(read("/", 1)->occupancy_bytes, 900);
  EXPECT_EQ(figures(32, {}).rows.size(), 2U);
}

TEST_F(ResctrlRead, WordsAreAbsentAndNotZero) {
  fake_.add_group("/mon_groups/web");
  for (const char* word : {"Unavailable", "Error", "Unassigned"}) {
    fake_.set("/mon_groups/web", "5", word, word);
    EXPECT_TRUE(read("/mon_groups/web")->traffic_bytes.empty());
    fake_.set("/mon_groups/web", word, "1", "1");
    EXPECT_FALSE(read("/mon_groups/web")->occupancy_bytes);
  }
}

TEST_F(ResctrlRead, AChildWithoutAFigureDoesNotHideItsParent) {
  fake_.add_group("/mon_groups/web");
  fake_.set("/mon_groups/web", "Unavailable", "Unavailable", "Unavailable");
  read("/");
  fake_.set("", "70", "30", "20");
  const auto row = read("/");
  EXPECT_EQ(row->occupancy_bytes, 70);
  EXPECT_EQ(row->traffic_bytes, (Traffic{{"local", 20}, {"remote", 10}}));
}

TEST_F(ResctrlRead, AChildThatIsMissingFromOneSideOfTheSubtractionIsNoSpike) {
  fake_.add_group("/mon_groups/web");
  // The figures are in gigabytes. The parent's own traffic is 1 in each reading, and all of it is
  // local.
  const auto after = [&](long parent, const char* child) {
    const std::string bytes = std::to_string(parent * 1'000'000'000);
    fake_.set("", "0", bytes, bytes);
    fake_.set("/mon_groups/web", "0", child, child);
    Traffic traffic = read("/")->traffic_bytes;
    EXPECT_EQ(traffic["remote"], 0);
    return traffic.contains("local") ? std::optional(traffic["local"] / 1e9) : std::nullopt;
  };
  const char* const child = "100000000000";
  EXPECT_EQ(after(100, child), 0);
  EXPECT_EQ(after(101, child), 1);
  EXPECT_EQ(after(2, child), std::nullopt);
  EXPECT_EQ(after(103, child), std::nullopt);
  EXPECT_EQ(after(104, "Unavailable"), std::nullopt);
  EXPECT_EQ(after(105, child), 5);
  EXPECT_EQ(after(106 + 1'000'000, child), std::nullopt);  // The kernel has seen a false wrap.
  EXPECT_EQ(after(107 + 1'000'000, child), 6);
}

TEST_F(ResctrlRead, AParentGoesOnCountingAfterAChildGainsAFigure) {
  fake_.add_group("/mon_groups/web");
  const auto after = [&](const char* parent, const char* child) {
    fake_.set("", "0", parent, parent);
    fake_.set("/mon_groups/web", "0", child, child);
    return read("/")->traffic_bytes;
  };
  after("102", "Unavailable");
  EXPECT_FALSE(after("103", "100").contains("local"));
  EXPECT_EQ(after("109", "100"), (Traffic{{"local", 6}, {"remote", 0}}));
}

TEST_F(ResctrlRead, AParentWithMoreChildrenThanTheLimitAllowsIsLeftOut) {
  for (int i = 0; i < 9; ++i) fake_.add_group(fmt::format("/mon_groups/{}", i));
  EXPECT_EQ(figures(5, {}).rows.front().group, "/");
  const auto rows = figures(4, {}).rows;
  ASSERT_EQ(rows.size(), 3);
  EXPECT_EQ(rows.front().group, "/mon_groups/0");
}

TEST_F(ResctrlRead, ASlotsNewOwnerStartsFromZero) {
  const std::string slot = managed_group(0);
  fake_.add_group(slot);
  const auto local = [&](const char* owner, const char* bytes) {
    fake_.set(slot, "0", bytes, bytes);
    const auto workload = std::make_shared<const Workload>(Workload{.path = owner});
    return figures(1, {{slot, workload}}).rows.at(0).traffic_bytes.at("local");
  };
  EXPECT_EQ(local("/a", "10"), 0);
  EXPECT_EQ(local("/a", "50"), 40);
  EXPECT_EQ(local("/b", "60"), 0);
}

TEST_F(ResctrlRead, OwnersAreFoundFromInsideACgroupNamespace) {
  fake_.place(1);
  host_.write("proc/1/cgroup", "0::/../../system.slice/db.service\n");
  EXPECT_FALSE(read("/")->workload);
  const auto name = [](const std::string& path) {
    return std::make_shared<const Workload>(Workload{.path = path});
  };
  EXPECT_EQ(ResctrlReader(name, "/pod/us")
                .figures_of(scan_resctrl(host_.paths(), {1}), {})
                .rows.at(0)
                .workload->path,
            "/system.slice/db.service");
}

TEST_F(ResctrlRead, AnErrorQuotesTheKernelsLastWords) {
  host_.write("resctrl/info/last_cmd_status", "ok\n");
  EXPECT_EQ(with_last_cmd_status(fake_.root(), {"no"}).message, "no");
  host_.write("resctrl/info/last_cmd_status", "Out of RMIDs\n");
  EXPECT_EQ(with_last_cmd_status(fake_.root(), {"no"}).message,
            "no (last_cmd_status: Out of RMIDs)");
}

TEST_F(ResctrlRead, AResetIsNoSpike) {
  const auto after = [&](const char* total, const char* local) {
    fake_.set("", "0", total, local);
    return read("/")->traffic_bytes;
  };
  EXPECT_EQ(after("9000", "8000"), (Traffic{{"local", 0}, {"remote", 0}}));
  EXPECT_EQ(after("9500", "8400"), (Traffic{{"local", 400}, {"remote", 100}}));
  EXPECT_EQ(after("9500", "0"), (Traffic{{"remote", 100}}));
  EXPECT_EQ(after("0", "0"), (Traffic{{"local", 400}}));
  EXPECT_EQ(after("30", "20"), (Traffic{{"local", 420}, {"remote", 110}}));
}

TEST_F(ResctrlRead, ABurstAfterAResetCountsInAGroupWithoutChildren) {
  const auto after = [&](const char* bytes) {
    fake_.set("", "0", bytes, bytes);
    return read("/")->traffic_bytes;
  };
  after("1000");
  EXPECT_FALSE(after("0").contains("local"));
  EXPECT_EQ(after("10"), (Traffic{{"local", 10}, {"remote", 0}}));
  EXPECT_EQ(after("2010"), (Traffic{{"local", 2010}, {"remote", 0}}));
}

TEST_F(ResctrlRead, TrafficIsAllWhereTheHardwareCannotSplitIt) {
  host_.write("resctrl/info/L3_MON/mon_features", "llc_occupancy\nmbm_total_bytes\n");
  host_.remove("resctrl/mon_data/mon_L3_00/mbm_local_bytes");
  EXPECT_EQ(read("/")->traffic_bytes, (Traffic{{"all", 0}}));
}

TEST_F(ResctrlRead, NamesTheCgroupOnlyIfAllTasksShareIt) {
  fake_.add_group("/mon_groups/web");
  for (const int thread : {1, 2, 3}) fake_.place(thread, "/mon_groups/web");
  fake_.place(4);
  for (const int thread : {1, 2}) {
    host_.write(fmt::format("proc/{}/cgroup", thread), "1:cpu:/\n0::/web\n");
  }
  host_.write("proc/4/cgroup", "0::/db\n");
  EXPECT_EQ(read("/mon_groups/web")->workload->path, "/web");
  EXPECT_FALSE(read("/")->workload);
}

TEST_F(ResctrlRead, AGroupThatVanishesDuringAReadLeavesNoWrongFigure) {
  fake_.add_group("/mon_groups/web");
  fake_.set("", "1000", "0", "0");
  // Opening a FIFO waits for its other end, so the scan stops at each of these two files.
  std::vector<std::string> stops;
  for (const char* file : {kAllTraffic, kLocalTraffic}) {
    stops.push_back(fmt::format("{}/mon_data/mon_L3_00/{}", fake_.root(), file));
    ASSERT_EQ(unlink(stops.back().c_str()) + mkfifo(stops.back().c_str(), 0600), 0);
  }
  auto scan = std::async([&] { return figures(1, {}); });
  const Fd first(open(stops[0].c_str(), O_WRONLY | O_CLOEXEC));
  fake_.remove_group(fake_.root() + "/mon_groups/web");
  const Fd second(open(stops[1].c_str(), O_WRONLY | O_CLOEXEC));
  EXPECT_TRUE(scan.get().rows.empty());
  EXPECT_EQ(read("/")->occupancy_bytes, 1000);
}

TEST_F(ResctrlRead, TheProbeGivesTrafficSinceItsLastRead) {
  host_.write("resctrl/cpus_list", "0-1\n");
  fake_.set("", "7", "100", "0");
  ResctrlProbe probe(fake_.root(), {{1, 0}});
  fake_.set("", "8", "160", "0");
  probe.read();
  EXPECT_EQ(probe.of(1)->occupancy_bytes, 8);
  EXPECT_EQ(probe.of(1)->traffic_bytes, 60);
  EXPECT_EQ(probe.of(0), nullptr);
  fake_.set("", "8", "3", "0");
  probe.read();
  EXPECT_FALSE(probe.of(1)->traffic_bytes);
}

TEST_F(ResctrlRead, TheProbeGivesAMonitoringGroupsBurstAfterAReset) {
  const std::string group = "/mon_groups/web";
  fake_.add_group(group);
  fake_.set(group, "0", "1000", "0");
  ResctrlProbe probe(fake_.root(), {{1, 0}}, group);
  for (const char* bytes : {"0", "10", "2010"}) {
    fake_.set(group, "0", bytes, "0");
    probe.read();
  }
  EXPECT_EQ(probe.of(1)->traffic_bytes, 2000);
}

}  // namespace llc
