#include "model/calibration.h"

#include <algorithm>

namespace llc {
namespace {

// Events per load. A chase makes one access with each load, at the level that holds its data.
constexpr double kNearlyEveryLoad = 0.5;
constexpr double kHardlyAny = 0.05;

}  // namespace

Chases size_chases(std::uint64_t l2_bytes, std::uint64_t last_level_bytes) {
  constexpr std::uint64_t kGibibyte = 1 << 30;
  return {{{l2_bytes / 2},
           {std::min(4 * l2_bytes, last_level_bytes / 2)},
           {std::clamp(kGibibyte, 4 * last_level_bytes, 8 * last_level_bytes)}}};
}

Verdict judge(const Chases& chases) {
  const Counts& small = chases[0].per_load;
  const Counts& middle = chases[1].per_load;
  const Counts& far = chases[2].per_load;
  if (far.references < kHardlyAny && far.misses < kHardlyAny) {
    return {"silent", "these counters do not see memory accesses"};
  }
  if (far.references < kNearlyEveryLoad || far.misses < kNearlyEveryLoad) {
    return {"unclear", "these counters see too few of the loads that go to memory"};
  }
  if (small.misses >= kNearlyEveryLoad) {
    return {"l1", "these counters behave like those of the first-level cache"};
  }
  if (small.references >= kNearlyEveryLoad) {
    return {"l2", "these counters behave like those of the L2 cache"};
  }
  if (middle.references >= kNearlyEveryLoad && middle.misses < far.misses / 2) {
    return {"last-level", "these counters behave like those of the last-level cache"};
  }
  return {"unclear",
          "data that fits the last level did not show as hits: the misses are those of a smaller "
          "cache, or other work crowds it"};
}

}  // namespace llc
