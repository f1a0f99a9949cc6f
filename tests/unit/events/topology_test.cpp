#include "events/topology.h"

#include <gmock/gmock.h>

#include "support/fixture_host.h"

namespace llc {
namespace {

std::string cpu_file(int cpu, const char* name) {
  return fmt::format("sys/devices/system/cpu/cpu{}/{}", cpu, name);
}

std::vector<std::optional<int>> cache_ids(const FixtureHost& host) {
  std::vector<std::optional<int>> ids;
  for (const CpuPlace& cpu : read_topology(host.paths()).cpus) ids.push_back(cpu.cache_id);
  return ids;
}

}  // namespace

using testing::ElementsAre;

TEST(Topology, TellsWhichCpusShareACache) {
  const FixtureHost host(8, 2);
  host.cpu_list("online", "0-1,4-5");
  const Topology topology = read_topology(host.paths());
  EXPECT_THAT(topology.cpus, ElementsAre(CpuPlace{0, 0, 0}, CpuPlace{1, 0, 0}, CpuPlace{4, 1, 1},
                                         CpuPlace{5, 1, 1}));
  EXPECT_THAT(topology.caches,
              ElementsAre(LastLevelCache{0, 32 << 20}, LastLevelCache{1, 32 << 20}));
  EXPECT_EQ(topology.line_bytes, 64U);
}

TEST(Topology, PrivateL2sAloneMeanOneCacheOfUnknownSizePerSocket) {
  const FixtureHost host(4, 2);
  for (int cpu = 0; cpu < 4; ++cpu) host.remove(cpu_file(cpu, "cache/index1"));
  const Topology topology = read_topology(host.paths());
  EXPECT_THAT(cache_ids(host), ElementsAre(0, 0, 1, 1));
  EXPECT_THAT(topology.caches, ElementsAre(LastLevelCache{0}, LastLevelCache{1}));
  EXPECT_EQ(topology.line_bytes, 64U);

  for (int cpu = 0; cpu < 4; ++cpu) host.remove(cpu_file(cpu, "cache"));
  EXPECT_THAT(cache_ids(host), ElementsAre(0, 0, 1, 1));
}

TEST(Topology, AnL2IsTheLastLevelOnlyIfSeveralCoresShareIt) {
  const FixtureHost host;
  for (int cpu = 0; cpu < 4; ++cpu) {
    host.remove(cpu_file(cpu, "cache/index1"));
    host.write(cpu_file(cpu, "cache/index0/id"), std::to_string(cpu / 2));
  }
  EXPECT_THAT(cache_ids(host), ElementsAre(0, 0, 1, 1));

  for (int cpu = 0; cpu < 4; ++cpu) {
    host.write(cpu_file(cpu, "topology/thread_siblings_list"), cpu < 2 ? "0-1" : "2-3");
  }
  EXPECT_THAT(cache_ids(host), ElementsAre(0, 0, 0, 0));
}

}  // namespace llc
