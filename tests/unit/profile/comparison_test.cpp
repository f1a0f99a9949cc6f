#include "profile/comparison.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <sstream>

#include "profile/formats.h"

namespace llc {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct Sampled {
  std::string function;
  double references = 0;
  double misses = 0;
  std::string inlined;
};

Profile profile_of(const std::vector<Sampled>& functions, double seconds, double period = 1) {
  Profile profile{.references_event = "page-faults",
                  .misses_event = "page-faults",
                  .level = "stand-in",
                  .quality = {.seconds = seconds},
                  .modules = {{"/opt/llc-functions"}}};
  const auto text = [](const std::string& one) { return std::make_shared<const std::string>(one); };
  for (const auto& [function, references, misses, inlined] : functions) {
    const auto index = static_cast<std::uint32_t>(profile.locations.size());
    Symbol symbol{function};
    if (!inlined.empty()) symbol = {function, "a.cpp", 1, {{text(inlined), text("a.cpp"), 2}}};
    profile.locations.push_back({0, index, symbol});
    const Sums sums{.references = {references, references * (period - 1)},
                    .misses = {misses, misses * (period - 1)}};
    profile.stacks.push_back({"app", {index}, {sums, 1}});
  }
  return profile;
}

ProfileSummary summary_of(const Profile& profile) {
  return summarize_pprof(encode_pprof(profile)).value();
}

std::vector<std::string> changed(const ProfileSummary& base, const Profile& now,
                                 const ProfileRate& rate = {}) {
  std::vector<std::string> names;
  for (const auto& one :
       compare_profiles(base, summary_of(now), ProfileBy::function, rate).changes) {
    names.push_back(one.code.container + "/" + one.code.inlined);
  }
  return names;
}

TEST(Comparison, ItGoesByRateOrHitRatioAndTheLargestChangeComesFirst) {
  const auto base = summary_of(
      profile_of({{"same", 9e6, 5e6}, {"worse", 4e6, 1e6}, {"gone", 3e6, 3e6}, {"ratio", 8e6, 1e6}},
                 10, 1000));
  const Profile now = profile_of(
      {{"same", 1.8e6, 1.02e6}, {"worse", 8e5, 6e5}, {"new", 1e6, 1e6}, {"ratio", 4e5, 2e5}}, 2,
      1000);
  EXPECT_THAT(changed(base, now), ElementsAre("new/", "gone/", "worse/", "ratio/"));
  const auto worse = compare_profiles(base, summary_of(now), ProfileBy::function, {}).changes.at(2);
  EXPECT_EQ(worse.difference(), 2e5);
  EXPECT_EQ(worse.base.hit_ratio->value, 0.75);
  EXPECT_EQ(worse.now.hit_ratio->value, 0.25);
}

TEST(Comparison, ChanceSeldomMakesARowAmongHundredsOfFunctions) {
  std::mt19937 random(1);
  const auto draw = [&](double period) {
    std::vector<Sampled> functions;
    for (int rank = 1; rank <= 200; ++rank) {
      const auto sample = [&](double events) {
        return period * std::poisson_distribution(events / period)(random);
      };
      functions.push_back({std::to_string(rank), sample(4e6 / rank), sample(1e6 / rank)});
    }
    return profile_of(functions, 1, period);
  };
  std::size_t false_rows = 0;
  for (int round = 0; round < 10; ++round) {
    ProfileSummary base = summary_of(draw(3000));
    base.has_variances = round % 2 == 0;
    false_rows += changed(base, draw(1000)).size();
  }
  EXPECT_LE(false_rows, 1U);
}

TEST(Comparison, TheNumbersOfACompilersCopiesDoNotCount) {
  for (const auto& [earlier, now] : {std::pair("hot.llvm.1022900", "hot.llvm.1330901"),
                                     {"hot", "hot.constprop.0.isra.0"},
                                     {"hot() [clone .lto_priv.0]", "hot() [clone .lto_priv.1]"}}) {
    const ProfileSummary base = summary_of(profile_of({{earlier, 1e6, 1e6}}, 1));
    EXPECT_THAT(changed(base, profile_of({{now, 1e6, 1e6}}, 1)), IsEmpty()) << now;
  }
}

TEST(Comparison, CodeThatOnlyGotAnotherNameHasNotChanged) {
  const Profile now = profile_of({{"f", 1e6, 1e6, "g"}}, 1);
  for (const char* earlier : {"f", "", "shop::f::hd163a0b7c2e9f548"}) {
    EXPECT_THAT(changed(summary_of(profile_of({{earlier, 1e6, 1e6}}, 1)), now), IsEmpty());
  }
  EXPECT_THAT(changed(summary_of(profile_of({{"f", 1e5, 1e5, "g"}}, 1)), now), ElementsAre("f/g"));
  EXPECT_THAT(changed(summary_of(profile_of({{"", 1e5, 1e5}}, 1)), now),
              ElementsAre("(not named in both)/"));
}

TEST(Comparison, InAPartlyNamedFileOnlyTheDoubtfulFunctionsLoseTheirRows) {
  const auto base = summary_of(profile_of({{"large", 85e4, 1e4}, {"", 15e4, 15e4}}, 1));
  EXPECT_THAT(changed(base, profile_of({{"large", 85e4, 1e4}, {"small", 15e4, 15e4}}, 1)),
              IsEmpty());
  EXPECT_THAT(
      changed(base, profile_of({{"large", 85e5, 85e5}, {"", 15e4, 15e4}, {"new", 1e6, 1e6}}, 1)),
      ElementsAre("large/", "new/"));
}

TEST(Comparison, ANameThatTheBaseLeftMangledIsTheSameFunction) {
  const auto base = summary_of(profile_of({{"_ZN4shop4walkEv", 1e5, 1e5}}, 1));
  EXPECT_THAT(changed(base, profile_of({{"shop::walk()", 1e6, 1e6}}, 1)),
              ElementsAre("shop::walk()/"));
}

TEST(Comparison, ATotalThatChangedIsNotCalledUnchanged) {
  const auto flat = [](double misses) {
    std::vector<Sampled> functions;
    functions.reserve(200);
    for (int i = 0; i < 200; ++i) functions.push_back({std::to_string(i), misses, misses});
    return profile_of(functions, 1);
  };
  const auto report = [&](double misses) {
    const Profile now = flat(misses);
    std::ostringstream out;
    write_changes(now,
                  compare_profiles(summary_of(flat(20)), summary_of(now), ProfileBy::function, {}),
                  0, out);
    return out.str();
  };
  EXPECT_THAT(report(40), HasSubstr("Only the total has changed"));
  EXPECT_THAT(report(20), HasSubstr("Nothing has changed"));
}

TEST(Comparison, NamesThatWouldTakeTooMuchMemoryAreRefused) {
  std::vector<Sampled> functions;
  functions.reserve(600);
  for (int i = 0; i < 600; ++i) functions.push_back({std::to_string(i), 1, 1});
  Profile profile = profile_of(functions, 1);
  profile.modules.at(0).path = std::string(2000, 'a');
  EXPECT_THAT(summarize_pprof(encode_pprof(profile), 1).error().message, HasSubstr("1 MiB"));
}

TEST(Comparison, LostSamplesWidenTheMarginsAndThrottlingIsRefused) {
  Profile base = profile_of({{"f", 1e6, 1e6}}, 1);
  const Profile now = profile_of({{"f", 2e6, 2e6}}, 1);
  EXPECT_THAT(changed(summary_of(base), now), ElementsAre("f/"));
  base.quality.lost_events = {1500, 1.2e6};
  EXPECT_EQ(summary_of(base).lost_events.references, 1500);
  EXPECT_THAT(changed(summary_of(base), now), IsEmpty());
  base.quality.throttles = 1;
  EXPECT_THAT(summarize_pprof(encode_pprof(base)).error().message, HasSubstr("throttled"));
}

// That version's program wrote it, with --period 1, of `llc-functions inlined 20 0`.
TEST(Comparison, AFileOfVersion02) {
  const auto base = read_base(LLC_SOURCE_DIR "/tests/fixtures/profile-0.2.pb.gz").value();
  const std::string container = "work::container(unsigned long)";
  EXPECT_EQ(base.functions.at({"llc-functions", container}).misses.count, 6000);
  const auto with = [&](double faults) {
    return changed(base, profile_of({{container, faults, faults, "fill"}}, base.seconds),
                   {.period = 1});
  };
  EXPECT_THAT(with(6100), testing::Not(testing::Contains(testing::StartsWith(container))));
  EXPECT_EQ(with(7000).at(0), container + "/");
}

TEST(Comparison, ADamagedFileIsRefusedOrHasOnlyCounts) {
  const std::string whole = encode_pprof(profile_of({{"f", 9, 8, "g"}, {"h", 7, 6}}, 1, 2));
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 500; ++round) {
    std::string damaged = whole;
    damaged[random() % whole.size()] = static_cast<char>(random());
    const auto summary = summarize_pprof(damaged);
    refused += summary ? 0 : 1;
    if (!summary) continue;
    EXPECT_GE(compare_profiles(*summary, *summary, ProfileBy::function, {}).total.margin, 0);
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace llc
