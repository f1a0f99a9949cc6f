#include "events/plan.h"

#include <gmock/gmock.h>

#include "events/topology.h"
#include "support/fixture_host.h"

namespace llc {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> names_in(const std::vector<EventGroup>& groups) {
  std::vector<std::string> names;
  names.reserve(groups.size());
  for (const EventGroup& group : groups) {
    names.push_back(group.front().name + (group.size() > 1 ? "+" + group.back().name : ""));
  }
  return names;
}

std::vector<std::string> missing_in(const Plan& plan) {
  std::vector<std::string> names;
  names.reserve(plan.missing.size());
  for (const MissingEvent& event : plan.missing) names.push_back(event.name);
  return names;
}

// As "CONFIG@CPU/SOCKET".
std::vector<std::string> counters_in(const UncoreEvent& event) {
  std::vector<std::string> counters;
  counters.reserve(event.counters.size());
  for (const auto& [encoding, cpu, socket] : event.counters) {
    counters.push_back(fmt::format("{}:{:x}@{}/{}", encoding.type, encoding.config, cpu, socket));
  }
  return counters;
}

void add_imc(const FixtureHost& host, int box, const char* read, const char* write) {
  host.pmu(fmt::format("uncore_imc_{}", box), 20 + box,
           {{"cpumask", "0,4"},
            {"format/event", "config:0-7"},
            {"format/umask", "config:8-15"},
            {"events/cas_count_read", read},
            {"events/cas_count_read.scale", "6.103515625e-5"},
            {"events/cas_count_read.unit", "MiB"},
            {"events/cas_count_write", write},
            {"events/cas_count_write.scale", "6.103515625e-5"},
            {"events/cas_count_write.unit", "MiB"}});
}

const EventSettings kEverything{.operations = true, .bandwidth = true};

}  // namespace

TEST(Plan, HybridCpusGetOneEventPerKindOfCore) {
  const FixtureHost host;
  host.hybrid();
  const Plan plan = plan_events({.extra = {{"raw", "r412e"}}}, host.paths());
  const Event& misses = plan.pairs.at(0).at(1);
  EXPECT_EQ(misses.pmus(), "cpu_atom,cpu_core");
  EXPECT_EQ(encoding_on(misses, 1, host.paths()), (Encoding{0, 0x400000003}));
  EXPECT_EQ(encoding_on(misses, 2, host.paths()), (Encoding{0, 0xa00000003}));
  EXPECT_EQ(encoding_on(plan.optional.back()[0], 3, host.paths()), (Encoding{10, 0x412e}));
  EXPECT_EQ(read_topology(host.paths()).cpus.at(2).core_type, "atom");
  EXPECT_EQ(misses.level, Level::l3);

  host.remove("sys/devices/system/cpu/cpu3/cache/index1");
  EXPECT_EQ(plan_events({}, host.paths()).pairs.at(0).at(1).level, Level::l2);
}

TEST(Plan, FallsBackToTheGenericPairWithItsTrueLevel) {
  const FixtureHost host;
  host.amd(0x19, 0x11);
  const Plan plan = plan_events({}, host.paths());
  const auto warnings = open_first_pair(plan, [](const EventGroup& pair) {
    return pair[0].spec == "cache-references" ? Result<>{} : fail("refused");
  });
  ASSERT_EQ(warnings.value().size(), 2U);
  EXPECT_EQ(warnings->at(0).message, "using the generic events: refused");
  EXPECT_THAT(warnings->at(1).message, HasSubstr("count the l2 cache"));
  EXPECT_EQ(plan_events({"generic", "generic"}, host.paths()).pairs.at(0).at(1).level, Level::l2);
  EXPECT_EQ(plan_events({.misses = "r0964"}, host.paths()).pairs.size(), 1U);
}

TEST(Plan, AMissingOptionalEventLeavesThePair) {
  const FixtureHost host;
  host.intel(0x55);
  const Plan plan = plan_events({.extra = {{"odd", "nopmu/event=1/"}}}, host.paths());
  EXPECT_THAT(names_in(plan.pairs), ElementsAre("references+misses"));
  EXPECT_THAT(missing_in(plan), ElementsAre("odd"));
}

TEST(Plan, SkylakeServerReadsEachBoxOncePerSocket) {
  const FixtureHost host(8, 2);
  host.intel(0x55);
  for (const int box : {0, 1}) add_imc(host, box, "event=0x04,umask=0x03", "event=0x04,umask=0x0c");
  host.pmu("uncore_imc_free_running_0", 30, {{"cpumask", "0,4"}});
  const Plan plan = plan_events(kEverything, host.paths());
  EXPECT_THAT(names_in(plan.optional),
              ElementsAre("instructions+cycles", "load_references+load_misses",
                          "store_references+store_misses", "access"));
  EXPECT_THAT(missing_in(plan), ElementsAre("prefetch_references", "prefetch_misses"));
  EXPECT_THAT(counters_in(plan.uncore.at(0)),
              ElementsAre("20:304@0/0", "20:304@4/1", "21:304@0/0", "21:304@4/1"));
  EXPECT_EQ(plan.uncore.at(1).direction, "write");
  EXPECT_EQ(plan.uncore.at(1).scale, 64);
}

TEST(Plan, SapphireRapidsWithACacheAgentsEvent) {
  const FixtureHost host(8, 2);
  host.intel(0x8f);
  add_imc(host, 0, "event=0x05,umask=0xcf", "event=0x05,umask=0xf0");
  for (const int box : {0, 1}) {
    host.pmu(fmt::format("uncore_cha_{}", box), 40 + box,
             {{"cpumask", "0,4"}, {"format/event", "config:0-7"}});
  }
  const Plan plan = plan_events({.bandwidth = true, .extra = {{"queue", "uncore_cha/event=0x36/"}}},
                                host.paths());
  EXPECT_THAT(counters_in(plan.uncore.at(1)), ElementsAre("20:f005@0/0", "20:f005@4/1"));
  EXPECT_THAT(counters_in(plan.uncore.at(2)),
              ElementsAre("40:36@0/0", "40:36@4/1", "41:36@0/0", "41:36@4/1"));
  EXPECT_THAT(names_in(plan.optional), ElementsAre("instructions+cycles", "access"));
  EXPECT_THAT(
      plan_events({.misses = "uncore_cha/event=1/"}, host.paths()).missing.at(0).reason.message,
      HasSubstr("cannot be charged to tasks"));
}

TEST(Plan, Zen4HasMemoryControllersButNoLoadStoreSplit) {
  const FixtureHost host(8, 2);
  host.amd(0x19, 0x11);
  host.pmu("amd_umc_0", 20, {{"cpumask", "0"}});
  host.pmu("amd_umc_1", 21, {{"cpumask", "4"}});
  host.pmu(
      "amd_l3", 12,
      {{"cpumask", "0,2,4,6"}, {"format/event", "config:0-7"}, {"format/umask", "config:8-15"}});
  EventSettings settings = kEverything;
  settings.extra["l3"] = "amd_l3/event=4,umask=1/";
  const Plan plan = plan_events(settings, host.paths());
  EXPECT_THAT(names_in(plan.optional), ElementsAre("instructions+cycles"));
  EXPECT_THAT(counters_in(plan.uncore.at(0)), ElementsAre("20:10a@0/0", "21:10a@4/1"));
  EXPECT_EQ(plan.uncore.at(0).scale, 64);
  EXPECT_THAT(counters_in(plan.uncore.at(2)),
              ElementsAre("12:104@0/0", "12:104@2/0", "12:104@4/1", "12:104@6/1"));
}

TEST(Plan, NeoverseHasLoadsOnly) {
  const FixtureHost host;
  host.arm(0xd40);
  const Plan plan = plan_events(kEverything, host.paths());
  EXPECT_THAT(names_in(plan.optional),
              ElementsAre("instructions+cycles", "load_references+load_misses"));
  EXPECT_THAT(missing_in(plan), testing::IsSupersetOf({"store_misses", "access", "dram_read"}));
}

TEST(Topology, TellsWhichCpusShareACache) {
  const FixtureHost host(8, 2);
  host.cpu_list("online", "0-1,4-5");
  const Topology topology = read_topology(host.paths());
  EXPECT_THAT(topology.cpus, ElementsAre(CpuPlace{0, 0, 0}, CpuPlace{1, 0, 0}, CpuPlace{4, 1, 1},
                                         CpuPlace{5, 1, 1}));
  EXPECT_THAT(topology.caches,
              ElementsAre(LastLevelCache{0, 3, 32 << 20}, LastLevelCache{1, 3, 32 << 20}));
  EXPECT_EQ(topology.line_bytes, 64U);
  EXPECT_EQ(topology.l2_bytes, 1U << 20);
}

}  // namespace llc
