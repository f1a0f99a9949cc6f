// Loading BPF programs needs root, so these tests cover a host whose counters cannot be opened. The
// end-to-end tests cover one that measures.

#include "service/monitor.h"

#include <gmock/gmock.h>

#include "support/fixture_host.h"

namespace llc {

using namespace std::chrono_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

class MonitorTest : public testing::Test {
 protected:
  MonitorTest() {
    host_.intel(0x55);
    host_.write("cgroup/cgroup.controllers", "");
    config_.paths = host_.paths();
  }

  Monitor start(ResctrlManager::Assign assign = {}) {
    const auto refuse = [](std::span<const GroupMember>, int) -> Result<std::vector<Fd>> {
      return fail_errno("open", EACCES);
    };
    return {config_, plan_events(config_.events, config_.paths), refuse, std::move(assign), loop_};
  }

  void write_occupancy(const std::string& group, int bytes) const {
    host_.write("resctrl/info/L3_MON/mon_features", "llc_occupancy\n");
    host_.write("resctrl" + group + "/mon_data/mon_L3_00/llc_occupancy", std::to_string(bytes));
  }

  FixtureHost host_{4};
  Config config_;
  EventLoop loop_;
};

TEST_F(MonitorTest, WithoutCountersItGivesTheCauseAndNoFigures) {
  Monitor monitor = start();
  monitor.tick();
  const Snapshot snapshot = monitor.snapshot();
  ASSERT_TRUE(snapshot.not_ready);
  EXPECT_THAT(snapshot.not_ready->message, HasSubstr("permission denied"));
  EXPECT_THAT(snapshot.missing, ElementsAre(Field(&MissingEvent::name, "references"),
                                            Field(&MissingEvent::name, "misses")));
  EXPECT_FALSE(snapshot.measuring);
  EXPECT_EQ(snapshot.attached, 0);
  EXPECT_EQ(snapshot.topology.cpus.size(), 4);
  EXPECT_THAT(snapshot.problems, testing::IsEmpty());
}

TEST_F(MonitorTest, AMissingCgroupTreeIsAProblem) {
  host_.remove("cgroup");
  EXPECT_THAT(start().snapshot().problems,
              Contains(Field(&Error::message, HasSubstr("no cgroup2 tree"))));
}

TEST_F(MonitorTest, ResctrlIsReadWithoutCountersUnlessItIsDisabled) {
  write_occupancy("", 5000);
  EXPECT_THAT(start().snapshot().resctrl.rows,
              ElementsAre(Field(&ResctrlRow::occupancy_bytes, 5000)));
  config_.resctrl.enabled = false;
  EXPECT_EQ(start().snapshot().resctrl.groups, 0);
}

TEST_F(MonitorTest, AnAbsentResctrlIsNotSearchedForAtEverySnapshot) {
  Monitor monitor = start();
  EXPECT_EQ(monitor.snapshot().resctrl.groups, 0);
  write_occupancy("", 5000);
  EXPECT_EQ(monitor.snapshot().resctrl.groups, 0);
  EXPECT_EQ(start().snapshot().resctrl.groups, 1);
}

TEST_F(MonitorTest, AReloadAppliesToTheNextSnapshot) {
  write_occupancy("", 5000);
  write_occupancy("/mon_groups/web", 2000);
  Monitor monitor = start();
  EXPECT_EQ(monitor.snapshot().resctrl.rows.size(), 2);
  config_.model.windows = {2s};
  config_.model.limits.resctrl_groups = 1;
  monitor.reconfigure(config_);
  const Snapshot snapshot = monitor.snapshot();
  EXPECT_THAT(snapshot.figures.windows, ElementsAre(2s));
  EXPECT_EQ(snapshot.resctrl.rows.size(), 1);
  EXPECT_EQ(snapshot.resctrl.groups, 2);
}

}  // namespace llc
