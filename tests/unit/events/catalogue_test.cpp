#include "events/catalogue.h"

#include <gmock/gmock.h>

#include <set>

#include "base/files.h"
#include "events/libpfm.h"
#include "events/plan.h"
#include "support/fixture_host.h"

namespace llc {
namespace {

struct Expected {
  Vendor vendor;
  int family;
  int model;
  Encoding references;
  Encoding misses;
  Level level;
  std::uint64_t access = 0;
};

const std::vector<Expected> kExpected{
    {Vendor::intel, 6, 0x4f, {0, 2}, {0, 3}, Level::l3},
    {Vendor::intel, 6, 0x55, {0, 2}, {0, 3}, Level::l3, 0x80b0},
    {Vendor::intel, 6, 0x5e, {0, 2}, {0, 3}, Level::l3, 0x80b0},
    {Vendor::intel, 6, 0x6a, {0, 2}, {0, 3}, Level::l3, 0x80b0},
    {Vendor::intel, 6, 0x8f, {0, 2}, {0, 3}, Level::l3, 0x8021},
    {Vendor::intel, 6, 0x97, {0, 2}, {0, 3}, Level::l3},
    {Vendor::intel, 6, 0x3f, {0, 2}, {0, 3}, Level::l3},
    {Vendor::amd, 0x17, 0x31, {4, 0x5a43}, {4, 0x5843}, Level::l3},
    {Vendor::amd, 0x19, 0x01, {4, 0x5e44}, {4, 0x5c44}, Level::l3},
    {Vendor::amd, 0x19, 0x11, {4, 0xde44}, {4, 0xdc44}, Level::l3},
    {Vendor::amd, 0x1a, 0x02, {4, 0x10000de65}, {4, 0x10000dc65}, Level::l3},
    {Vendor::amd, 0x1a, 0x50, {4, 0x10000de65}, {4, 0x10000dc65}, Level::l3},
    {Vendor::amd, 0x17, 0x01, {0, 2}, {0, 3}, Level::l2},
    {Vendor::amd, 0x18, 0x01, {0, 2}, {0, 3}, Level::l2},
    // Until the probe has run, the level of Arm's last-level events is unknown.
    {Vendor::arm, 0x41, 0xd0c, {3, 0x2}, {3, 0x10002}, Level::unknown},
    {Vendor::arm, 0x41, 0xd49, {3, 0x2}, {3, 0x10002}, Level::unknown},
    {Vendor::arm, 0x41, 0xd8e, {3, 0x2}, {3, 0x10002}, Level::unknown},
    {Vendor::arm, 0x41, 0xd40, {3, 0x2}, {3, 0x10002}, Level::unknown},
    {Vendor::arm, 0x41, 0xd4f, {3, 0x2}, {3, 0x10002}, Level::unknown},
    {Vendor::arm, 0x41, 0xd84, {3, 0x2}, {3, 0x10002}, Level::unknown},
    {Vendor::arm, 0x41, 0xd83, {3, 0x2}, {3, 0x10002}, Level::unknown},
    {Vendor::arm, 0x6d, 0xd49, {3, 0x2}, {3, 0x10002}, Level::unknown},
    {Vendor::arm, 0x48, 0xd01, {3, 0x2}, {3, 0x10002}, Level::unknown},
    {Vendor::arm, 0xc0, 0xac3, {4, 0x16}, {4, 0x17}, Level::l2},
};

}  // namespace

TEST(Catalogue, EachRowGivesItsEncodingsOnEachCpu) {
  std::set<const CatalogueRow*> seen;
  for (const Expected& expected : kExpected) {
    const FixtureHost host;
    if (expected.vendor == Vendor::intel) host.intel(expected.model);
    if (expected.vendor == Vendor::amd) host.amd(expected.family, expected.model);
    if (expected.vendor == Vendor::arm) host.arm(expected.model, expected.family);
    if (expected.family == 0x18) host.hygon();
    const Plan plan = plan_events({.efficiency = false, .bandwidth = true}, host.paths());
    SCOPED_TRACE(plan.cpu_model);
    seen.insert(find_row(read_cpu_model(host.paths())));
    const EventGroup& pair = plan.pairs.at(0);
    for (int cpu = 0; cpu < 4; ++cpu) {
      EXPECT_EQ(encoding_on(pair[0], cpu, host.paths()), expected.references);
      EXPECT_EQ(encoding_on(pair[1], cpu, host.paths()), expected.misses);
    }
    EXPECT_EQ(pair_level(pair[0], pair[1]), expected.level);
    EXPECT_EQ(level_problem(pair[0], pair[1]).has_value(), !is_last_level(expected.level));
    std::uint64_t access = 0;
    for (const EventGroup& group : plan.optional) {
      if (group[0].name == "access") access = group[0].variants[0].encoding.config;
    }
    EXPECT_EQ(access, expected.access);
  }
  for (const CatalogueRow& row : catalogue()) EXPECT_TRUE(seen.contains(&row)) << row.name;
}

TEST(Catalogue, EachRowIsInTheDocs) {
  const std::string docs = read_file(LLC_SOURCE_DIR "/docs/hardware.md").value();
  for (const CatalogueRow& row : catalogue()) {
    EXPECT_THAT(docs, testing::HasSubstr(std::string(row.name)));
  }
}

#ifdef __x86_64__
TEST(Catalogue, AgreesWithLibpfm) {
  const std::vector<std::pair<const char*, std::uint64_t>> known{
      {"skx::LONGEST_LAT_CACHE:REFERENCE", 0x4f2e},
      {"skx::LONGEST_LAT_CACHE:MISS", 0x412e},
      {"skx::OFFCORE_REQUESTS:ALL_REQUESTS", 0x80b0},
      {"icx::OFFCORE_REQUESTS:ALL_REQUESTS", 0x80b0},
      {"spr::OFFCORE_REQUESTS:ALL_REQUESTS", 0x8021},
      {"amd64_fam17h_zen2::DATA_CACHE_REFILLS_FROM_SYSTEM:LS_MABRESP_LCL_CACHE:LS_MABRESP_LCL_DRAM:"
       "LS_MABRESP_RMT_CACHE:LS_MABRESP_RMT_DRAM",
       0x5a43},
      {"amd64_fam17h_zen2::DATA_CACHE_REFILLS_FROM_SYSTEM:LS_MABRESP_LCL_DRAM:LS_MABRESP_RMT_CACHE:"
       "LS_MABRESP_RMT_DRAM",
       0x5843},
      {"amd64_fam19h_zen3::ANY_DATA_CACHE_FILLS_FROM_SYSTEM:INT_CACHE:EXT_CACHE_LCL:MEM_IO_LCL:EXT_"
       "CACHE_RMT:MEM_IO_RMT",
       0x5e44},
      {"amd64_fam19h_zen3::ANY_DATA_CACHE_FILLS_FROM_SYSTEM:EXT_CACHE_LCL:MEM_IO_LCL:EXT_CACHE_RMT:"
       "MEM_IO_RMT",
       0x5c44},
      {"amd64_fam19h_zen4::ANY_DATA_CACHE_FILLS_FROM_SYSTEM:LOCAL_CCX:NEAR_CACHE_NEAR_FAR:DRAM_IO_"
       "NEAR:"
       "FAR_CACHE_NEAR_FAR:DRAM_IO_FAR:ALT_MEM_NEAR_FAR",
       0xde44},
      {"amd64_fam19h_zen4::ANY_DATA_CACHE_FILLS_FROM_SYSTEM:NEAR_CACHE_NEAR_FAR:DRAM_IO_NEAR:"
       "FAR_CACHE_NEAR_FAR:DRAM_IO_FAR:ALT_MEM_NEAR_FAR",
       0xdc44}};
  for (const auto& [name, config] : known) {
    const auto encoding = libpfm_encode_for_model(name);
    ASSERT_TRUE(encoding) << encoding.error().message;
    EXPECT_EQ(encoding->config & 0xf0000ffff, config) << name;
  }
  EXPECT_TRUE(check_spec("LONGEST_LAT_CACHE:MISS:u"));
  EXPECT_FALSE(check_spec("LONGEST_LAT_CACHE:HIT"));
}
#endif

}  // namespace llc
