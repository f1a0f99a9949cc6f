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

TEST(Plan, TakesFreeRunningCountersOnlyWhereNothingIsExcluded) {
  const FixtureHost host;
  host.amd(0x19, 0x01);
  host.pmu("msr", 9, {{"format/event", "config:0-63"}, {"events/aperf", "event=0x01"}});
  const auto pmus = [&](const EventSettings& settings) {
    const EventGroup group = plan_events(settings, host.paths()).optional.at(0);
    return group[0].pmus() + " " + group[1].pmus();
  };
  EXPECT_EQ(pmus({}), "cpu cpu,msr");
  host.pmu("msr", 9, {{"events/irperf", "event=0x06"}});
  EXPECT_EQ(pmus({}), "cpu,msr cpu,msr");
  EXPECT_EQ(plan_events({}, host.paths()).optional[0][0].free_running, (Encoding{9, 6}));
  EXPECT_EQ(pmus({"auto:H", "auto:H"}), "cpu cpu");
}

TEST(Plan, KeepsOutOfGuestsUnderAMediatedPmu) {
  const FixtureHost host;
  host.intel(0x55);
  host.write("sys/module/kvm_intel/parameters/enable_mediated_pmu", "Y\n");
  const Plan plan = plan_events(
      {.misses = "auto:u", .extra = {{"a", "r412e"}, {"b", "r412e:G"}, {"c", "page-faults"}}},
      host.paths());
  std::vector<std::string> specs;
  for (const auto* groups : {&plan.pairs, &plan.optional}) {
    for (const EventGroup& group : *groups) {
      for (const Event& event : group) {
        specs.push_back(event.spec);
        EXPECT_EQ(event.variants[0].encoding.exclude_guest, event.spec.ends_with('H'));
      }
    }
  }
  EXPECT_THAT(specs, ElementsAre("cache-references:H", "cache-misses:uH", "instructions:H",
                                 "cycles:H", "r412e:H", "r412e:G", "page-faults"));
}

TEST(Plan, FallsBackToTheGenericPairWithItsTrueLevel) {
  const FixtureHost host;
  host.amd(0x19, 0x11);
  const Plan plan = plan_events({}, host.paths());
  const auto problems = open_first_pair(plan, [](const EventGroup& pair) {
    return pair[0].spec == "cache-references" ? Result<>{} : fail("refused");
  });
  ASSERT_EQ(problems.value().size(), 2U);
  EXPECT_EQ(problems->at(0).message, "using the generic events: refused");
  EXPECT_THAT(problems->at(1).message, HasSubstr("count the l2 cache"));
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

TEST(Plan, EveryExtraEventFitsAndOneBeyondTheLimitIsMissing) {
  const FixtureHost host;  // On a CPU outside the catalogue, the most built-in events are tried.
  EventSettings settings = kEverything;
  while (settings.extra.size() < kMaxExtraEvents) {
    settings.extra[fmt::format("e{}", settings.extra.size())] = "r1";
  }
  EXPECT_EQ(plan_events(settings, host.paths()).optional.back()[0].name, "e7");

  settings = {.efficiency = false};
  for (std::size_t i = 2; i <= kMaxCoreEvents; ++i) settings.extra[fmt::format("e{:02}", i)] = "r1";
  const Plan plan = plan_events(settings, host.paths());
  EXPECT_EQ(plan.optional.size(), kMaxCoreEvents - 2);
  EXPECT_THAT(missing_in(plan), ElementsAre(fmt::format("e{}", kMaxCoreEvents)));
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
  EXPECT_THAT(names_in(plan.optional), ElementsAre("instructions+cycles", "l2_prefetch_misses"));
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

TEST(Plan, BothSchedulersOfAMemoryChannelAreCounted) {
  for (const int model : {0xad, 0xae, 0xaf, 0xb6, 0xdd}) {
    const FixtureHost host;
    host.intel(model);
    add_imc(host, 0, "event=0x05,umask=0xcf", "event=0x05,umask=0xf0");
    const Plan plan = plan_events({.bandwidth = true}, host.paths());
    EXPECT_THAT(counters_in(plan.uncore.at(0)), ElementsAre("20:cf05@0/0", "20:cf06@0/0"));
    EXPECT_THAT(counters_in(plan.uncore.at(1)), ElementsAre("20:f005@0/0", "20:f006@0/0"));
    EXPECT_EQ(plan.uncore.at(0).scale, 64);
  }
}

TEST(Plan, TheRemedyForAmdsUncoreNamesItsModule) {
  const FixtureHost host;
  host.amd(0x19, 0x11);
  const Plan plan =
      plan_events({.bandwidth = true, .extra = {{"l3", "amd_l3/event=4/"}}}, host.paths());
  for (const char* name : {"dram_read", "l3"}) {
    const auto missing = std::ranges::find(plan.missing, name, &MissingEvent::name);
    ASSERT_NE(missing, plan.missing.end());
    EXPECT_THAT(missing->reason.remedy, HasSubstr("modprobe amd_uncore"));
  }
}

TEST(Plan, L2PrefetchMissesCompleteOnlyTheCataloguesMissesOnZen2To4) {
  const FixtureHost host;
  const auto position = [&](const EventSettings& settings, std::size_t pair = 0) {
    const Plan plan = plan_events(settings, host.paths());
    EXPECT_THAT(plan.missing, testing::IsEmpty());
    EventGroup events = plan.pairs.at(pair);
    for (const EventGroup& group : plan.optional) std::ranges::copy(group, back_inserter(events));
    // Zen has six counters, and the NMI watchdog takes one.
    EXPECT_LE(events.size(), 5U);
    return l2_prefetch_position(events);
  };
  for (const auto& [family, model] : {std::pair{0x17, 0x31}, {0x19, 0x01}, {0x19, 0x11}}) {
    host.amd(family, model);
    EXPECT_EQ(position({}), 4U);
    EXPECT_EQ(plan_events({}, host.paths()).optional.at(1)[0].variants[0].encoding,
              (Encoding{4, 0xff72}));
    EXPECT_EQ(position({}, 1), std::nullopt);  // The fallback counts the L2.
    EXPECT_EQ(position({"r5e44", "r5c44"}), std::nullopt);
  }
  host.amd(0x1a, 0x02);  // Zen 5's misses include the prefetches.
  EXPECT_EQ(position({}), std::nullopt);
}

TEST(Plan, FillBytesAreAbsentWhereThePrefetchMissesAreLeftOut) {
  const FixtureHost host;
  const auto has_fill_bytes = [&](const EventSettings& settings) {
    const EventGroup pair = plan_events(settings, host.paths()).pairs.at(0);
    return !events_in_bytes_family(row_of(Role::misses).bytes_family, pair).empty();
  };
  host.amd(0x19, 0x01);
  EXPECT_FALSE(has_fill_bytes({}));
  EXPECT_TRUE(has_fill_bytes({"r5e44", "r5c44"}));
  host.amd(0x1a, 0x02);
  EXPECT_TRUE(has_fill_bytes({}));
}

TEST(Plan, HostOnlyCountingReachesEveryBuiltInEvent) {
  const FixtureHost host;
  host.amd(0x19, 0x11);
  const Plan plan = plan_events({"auto:uH", "auto:uH"}, host.paths());
  std::vector<std::string> specs;
  for (const auto& groups : {plan.pairs, plan.optional}) {
    for (const EventGroup& group : groups) {
      for (const Event& event : group) {
        specs.push_back(event.spec);
        EXPECT_TRUE(event.variants[0].encoding.exclude_guest) << event.spec;
      }
    }
  }
  EXPECT_THAT(specs, ElementsAre("rde44:uH", "rdc44:uH", "cache-references:uH", "cache-misses:uH",
                                 "instructions:H", "cycles:H", "rff72:uH"));
  EXPECT_EQ(plan.pairs[0][1].level, Level::l3);
}

TEST(Plan, ArmsLastLevelEventsTakeTheirLevelFromTheProbe) {
  const FixtureHost host;
  host.arm(0xd07);
  Plan plan = plan_events({.operations = true, .extra = {{"raw", "r37"}}}, host.paths());
  EXPECT_EQ(plan.level_probe.at(1).variants[0].encoding, (Encoding{4, 0x16}));
  set_probed_level(plan, Level::system);
  EXPECT_EQ(pair_level(plan.pairs[0][0], plan.pairs[0][1]), Level::system);
  EXPECT_EQ(pair_level(plan.pairs[1][0], plan.pairs[1][1]), Level::l1d);
  EXPECT_EQ(plan.optional.front()[0].level, Level::unknown);
  EXPECT_EQ(plan.optional.back()[0].level, Level::system);

  host.intel(0x6a);
  EXPECT_TRUE(plan_events({.operations = true}, host.paths()).level_probe.empty());
}

}  // namespace llc
