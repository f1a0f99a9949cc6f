#include "perf/process_counters.h"

#include <gmock/gmock.h>

#include "support/fixture_host.h"

namespace llc {
namespace {

using testing::ElementsAre;

// Returns the leader of each group that is opened for a process.
std::vector<Encoding> leaders_on(const FixtureHost& host, EventSettings settings = {}) {
  settings.efficiency = false;
  std::vector<Encoding> leaders;
  const auto open = [&](std::span<const GroupMember> members) -> Result<std::vector<Fd>> {
    leaders.push_back(members.front().encoding);
    return std::vector<Fd>(members.size());
  };
  EXPECT_TRUE(ProcessCounters::open(plan_events(settings, host.paths()), open, host.paths()));
  return leaders;
}

TEST(ProcessCounters, EachOfArmsKindsOfCoreIsCountedAtMostOnce) {
  const FixtureHost host;
  host.arm(0xd05);
  host.pmu("armv8_pmuv3_0", 8, {{"cpus", "0-1"}});
  host.pmu("armv8_pmuv3_1", 9, {{"cpus", "2-3"}});
  host.write("proc/sys/kernel/osrelease", "6.1.0\n");
  EXPECT_THAT(leaders_on(host), ElementsAre(Encoding{3, 0x2}));
  EXPECT_THAT(leaders_on(host, {"r36", "r37"}), ElementsAre(Encoding{8, 0x36}, Encoding{9, 0x36}));
  host.write("proc/sys/kernel/osrelease", "6.6.0\n");
  EXPECT_THAT(leaders_on(host),
              ElementsAre(Encoding{3, 0x8'0000'0002}, Encoding{3, 0x9'0000'0002}));
}

TEST(ProcessCounters, AKindOfCoreWithoutAnOnlineCpuIsLeftOut) {
  const FixtureHost host;
  host.hybrid();
  host.pmu("cpu_atom", 10, {{"cpus", ""}});
  EXPECT_THAT(leaders_on(host), ElementsAre(Encoding{0, 0x4'0000'0002}));
}

}  // namespace
}  // namespace llc
