#include "model/drop_detector.h"

#include <algorithm>

#include "model/cache_neighbours.h"

namespace llc {
namespace {

// A ratio has fallen when it is this far below the usual one, beyond the margins of both.
constexpr double kMinFall = 0.05;
constexpr double kMinReferencesPerSecond = 1000;

// An exact ratio shows a fall within seconds. A sampled one may need minutes to narrow its margin.
constexpr std::array kRecentSeconds{3.0, 30.0, 300.0};

constexpr double kMinUsualSeconds = 5;
constexpr double kSettledSeconds = 600;
constexpr double kMinFallenSeconds = 4;
constexpr Duration kDropEndsAfter = std::chrono::seconds(90);

void decay_and_add(Sums& sums, const Sums& tick, double memory_seconds) {
  sums.add(sums, -tick.seconds / (memory_seconds + tick.seconds));
  sums.add(tick);
}

double ratio_of(const Sums& sums) {
  return hit_ratio(sums.references.count, sums.misses.count).value_or(0);
}

}  // namespace

bool DropDetector::add(Time now, const Sums& tick, const Counts& max_sample_errors) {
  for (std::size_t i = 0; i < recent_.size(); ++i) {
    decay_and_add(recent_[i], tick, kRecentSeconds[i]);
  }
  const bool was_in_drop = in_drop(now);
  const auto fallen = fallen_ratio(tick, max_sample_errors);
  if (!fallen) {
    if (!was_in_drop) decay_and_add(usual_, tick, kUsualSeconds);
    return false;
  }
  if (!was_in_drop) {
    began_ = unexplained_since_ = now;
    fallen_seconds_ = 0;
  }
  last_fall_ = now;
  latest_fall_ = *fallen;
  fallen_seconds_ += tick.seconds;
  return !was_in_drop;
}

// Returns the ratio of the shortest stretch in which the fall is certain. The tick and all shorter
// stretches must be low too, so that a recovery shows at once.
std::optional<HitRatio> DropDetector::fallen_ratio(const Sums& tick,
                                                   const Counts& max_sample_errors) const {
  const double limit = usual_ratio() - kMinFall;
  if (usual_.seconds < kMinUsualSeconds || ratio_of(tick) >= limit) return std::nullopt;
  const double usual_margin = hit_ratio(usual_, max_sample_errors).value_or(HitRatio{}).margin;
  for (const Sums& sums : recent_) {
    const auto ratio = hit_ratio(sums, max_sample_errors);
    if (!ratio || ratio->value >= limit) break;
    const bool busy = sums.references.count >= kMinReferencesPerSecond * sums.seconds;
    if (busy && ratio->value + ratio->margin < limit - usual_margin) return ratio;
  }
  return std::nullopt;
}

bool DropDetector::in_drop(Time now) const {
  return last_fall_ && now - *last_fall_ <= kDropEndsAfter;
}

bool DropDetector::is_victim(Time now) const {
  return in_drop(now) && fallen_seconds_ >= kMinFallenSeconds;
}

bool DropDetector::outlasts_usual(Time now) const {
  const double patience = usual_.seconds < kSettledSeconds / 2 ? kSettledSeconds : kUsualSeconds;
  return in_drop(now) && to_seconds(now - unexplained_since_) > patience;
}

bool DropDetector::references_grew(double factor) const {
  const Sums& latest = recent_.front();
  return latest.references.count * usual_.seconds >
         factor * usual_.references.count * latest.seconds;
}

double DropDetector::usual_ratio() const { return ratio_of(usual_); }

}  // namespace llc
