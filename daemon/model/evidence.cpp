#include "model/evidence.h"

#include <algorithm>
#include <cmath>

namespace llc {
namespace {

// A tick's weight is inversely proportional to the drop's age plus this. The start of a drop thus
// keeps its say, and a job that arrives later cannot take the blame just by staying.
constexpr double kOnsetSeconds = 30;
constexpr double kLatestSeconds = 20;

// A suspect's references and misses have both grown by this factor. A fellow victim misses more
// too, but makes no more references.
constexpr double kMinGrowth = 1.5;
// Its new misses are at least these shares of all the misses in the cache, and of the victim's new
// misses. Fewer could not have evicted that much.
constexpr double kMinShareOfCache = 0.02;
constexpr double kMinShareOfHarm = 0.05;

// A neighbour that was no busier than usual in the first minute cannot have begun the drop. Its
// score is cut, so that it is named only if it explains nearly all that came after.
constexpr double kFirstSeconds = 60;
constexpr double kMinFirstGrowth = 1.1;
constexpr double kLatecomerFactor = 0.6;

template <typename T>
void move_towards(T& mean, double value, double share) {
  mean += static_cast<T>(share * (value - mean));
}

}  // namespace

Evidence::Evidence(int cache_id, const CacheNeighbours& cache)
    : cache_id_(cache_id), calm_seconds_(cache.seconds()) {
  follow_replacements(cache);
}

// A new neighbour is taken to have been at its usual level until now.
void Evidence::follow_replacements(const CacheNeighbours& cache) {
  for (std::size_t i = 0; i < neighbours_.size(); ++i) {
    const CacheNeighbours::Neighbour& neighbour = cache.all()[i];
    if (neighbours_[i].serial == neighbour.serial) continue;
    const UsualActivity& usual = neighbour.usual;
    neighbours_[i] = {.serial = neighbour.serial,
                      .calm = usual,
                      .misses = usual.misses,
                      .squared_misses = usual.squared_misses,
                      .misses_times_fall = static_cast<float>(usual.misses * drop_.fall),
                      .bad_references = usual.references,
                      .bad_misses = usual.misses,
                      .first_misses = usual.misses};
  }
}

void Evidence::add_calm(const CacheNeighbours& cache, double seconds) {
  follow_replacements(cache);
  calm_seconds_ = std::min(calm_seconds_ + seconds, std::max(kUsualSeconds, seconds));
  for (std::size_t i = 0; i < neighbours_.size(); ++i) {
    neighbours_[i].calm.add(cache.all()[i].rates, seconds / calm_seconds_);
  }
}

void Evidence::note_present(const CacheNeighbours& cache) {
  for (std::size_t i = 0; i < neighbours_.size(); ++i) {
    const CacheNeighbours::Neighbour& neighbour = cache.all()[i];
    if (neighbour.rates.misses > 0) neighbours_[i].present_id = neighbour.user.id;
  }
}

void Evidence::begin_drop() {
  drop_ = {};
  extra_misses_ = 0;
}

void Evidence::add_drop(const CacheNeighbours& cache, const CacheTally& victim, double usual_ratio,
                        double seconds, double age) {
  follow_replacements(cache);
  const double references = victim.references;
  const double extra = victim.misses - (1 - usual_ratio) * references;
  const double kept = std::exp(-seconds / kLatestSeconds);
  move_towards(extra_misses_, std::max(extra, 0.0) / seconds, 1 - kept);
  if (references <= 0) return;

  const double fall = extra / references;
  const double weight = references / (age + kOnsetSeconds);
  drop_.seconds += seconds;
  drop_.weight += weight;
  const double share = weight / drop_.weight;
  move_towards(drop_.fall, fall, share);
  move_towards(drop_.squared_fall, fall * fall, share);
  move_towards(drop_.sampling_variance, victim.variance / (references * references), share);

  // The square makes the small falls that are only noise count for almost nothing.
  const double bad_weight = fall > 0 ? references * fall * fall : 0;
  drop_.bad_weight = drop_.bad_weight * kept + bad_weight;
  const double bad_share = bad_weight > 0 ? bad_weight / drop_.bad_weight : 0;
  move_towards(drop_.bad_cache_misses, cache.total_misses(), bad_share);

  for (std::size_t i = 0; i < neighbours_.size(); ++i) {
    const Counts& rates = cache.all()[i].rates;
    OfNeighbour& means = neighbours_[i];
    move_towards(means.misses, rates.misses, share);
    move_towards(means.squared_misses, rates.misses * rates.misses, share);
    move_towards(means.misses_times_fall, rates.misses * fall, share);
    move_towards(means.bad_references, rates.references, bad_share);
    move_towards(means.bad_misses, rates.misses, bad_share);
    if (drop_.seconds - seconds < kFirstSeconds) means.first_misses = means.bad_misses;
  }
}

double Evidence::rise(std::size_t neighbour) const {
  return neighbours_[neighbour].bad_misses - neighbours_[neighbour].calm.misses;
}

double Evidence::score(const CacheNeighbours& cache, std::size_t neighbour,
                       double calm_weight) const {
  const OfNeighbour& means = neighbours_[neighbour];
  // The entry may have gone to another cgroup while the victim was idle.
  if (means.serial != cache.all()[neighbour].serial) return 0;
  if (means.present_id != cache.all()[neighbour].user.id) return 0;
  const bool grew = means.bad_references > kMinGrowth * means.calm.references &&
                    means.bad_misses > kMinGrowth * means.calm.misses;
  const bool matters = rise(neighbour) > std::max(kMinShareOfCache * drop_.bad_cache_misses,
                                                  kMinShareOfHarm * extra_misses_);
  if (drop_.bad_weight == 0 || !grew || !matters) return 0;

  // In calm times the fall is 0.
  const auto mean = [&](double in_calm, double in_drop) {
    return calm_weight * in_calm + (1 - calm_weight) * in_drop;
  };
  const double misses = mean(means.calm.misses, means.misses);
  const double fall = mean(0, drop_.fall);
  const double covariance = mean(0, means.misses_times_fall) - misses * fall;
  const double of_misses = mean(means.calm.squared_misses, means.squared_misses) - misses * misses;
  // No neighbour can explain the noise of sampling, so that is taken out. Its size is an estimate,
  // which is trusted for at most half of the scatter.
  const double scatter = std::max(drop_.squared_fall - drop_.fall * drop_.fall, 0.0);
  const double noise = std::min(drop_.sampling_variance, scatter / 2);
  const double of_fall = mean(0, drop_.squared_fall - noise) - fall * fall;
  if (covariance <= 0 || of_misses <= 0 || of_fall <= 0) return 0;
  const bool latecomer = means.first_misses <= kMinFirstGrowth * means.calm.misses;
  return std::min(covariance * covariance / (of_misses * of_fall), 1.0) *
         (latecomer ? kLatecomerFactor : 1);
}

}  // namespace llc
