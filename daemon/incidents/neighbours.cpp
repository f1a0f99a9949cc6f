#include "incidents/neighbours.h"

#include <algorithm>
#include <cmath>

#include "incidents/baseline.h"
#include "incidents/family.h"
#include "incidents/knob.h"
#include "incidents/prices.h"

namespace llc {
namespace {

constexpr std::size_t kListed = 3;
constexpr double kMinScore = 0.5;
const double kMinShare = knob("SHARE", 0.03);
const double kMinShareOfHarm = knob("HARM", 0.1);
const double kMaxCyclesPerMiss = knob("CPM", 1000);
const double kAlibiSeconds = knob("ALIBI", 10);
const double kFirst = knob("FIRST", 0.25);
const double kRestless = knob("RESTLESS", 90);

void move_towards(float& mean, double value, double share) {
  mean += static_cast<float>(share * (value - mean));
}

}  // namespace

void Neighbours::follow(const Crowd& crowd, std::uint64_t own_id,
                        std::span<const CacheShare> caches) {
  const double seconds = crowd.seconds();
  const auto measure = [&](Neighbour& neighbour) {
    neighbour.latest = {};
    const Crowd::Member* member = neighbour.workload ? crowd.find(neighbour.id) : nullptr;
    if (member == nullptr) return false;
    if (neighbour.workload != member->total.workload) neighbour.workload = member->total.workload;
    double most = 0;
    for (const Usage* row : member->rows) {
      const auto shared = std::ranges::find(caches, row->cache_id, &CacheShare::cache_id);
      if (shared == caches.end()) continue;
      const double misses = shared->share * lines_fetched(*row) / seconds;
      neighbour.latest.misses += static_cast<float>(misses);
      neighbour.latest.references += static_cast<float>(shared->share * lines_used(*row) / seconds);
      if (misses > most) neighbour.cache_id = row->cache_id;
      most = std::max(most, misses);
    }
    return true;
  };
  for (Neighbour& neighbour : neighbours_) {
    if (measure(neighbour)) {
      if (std::exchange(neighbour.silent_seconds, 0) > 0) neighbour.run_seconds = 0;
      const bool young = neighbour.run_seconds < 5;
      neighbour.run_seconds += static_cast<float>(seconds);
      if (young && neighbour.run_seconds >= 5 && neighbour.first_rise < 0) take_over(neighbour);
    } else {
      neighbour.silent_seconds += static_cast<float>(seconds);
    }
  }

  latest_misses_ = 0;
  for (const auto& [cache_id, share] : caches) {
    const Crowd::Cache& cache = crowd.cache(cache_id);
    latest_misses_ += share * cache.misses / seconds;
    Neighbour* lightest = &*std::ranges::min_element(neighbours_, {}, &Neighbour::weight);
    for (const Usage* row : cache.heaviest) {
      if (share * lines_fetched(*row) / seconds <= 1.5 * lightest->weight()) break;
      const std::uint64_t id = Crowd::id_of(*row->workload);
      if (id == own_id || std::ranges::count(neighbours_, id, &Neighbour::id) > 0) continue;
      const auto floor = static_cast<float>(lightest->weight());
      Neighbour* place = lightest;
      Neighbour fresh{.tolerated = {floor, floor}, .first_rise = -1};
      for (Neighbour& old : neighbours_) {
        if (!old.workload || old.silent_seconds == 0 || !are_related(*old.workload, *row->workload))
          continue;
        place = &old;
        fresh = old;
      }
      *place = fresh;
      place->workload = row->workload;
      place->id = id;
      place->silent_seconds = place->run_seconds = 0;
      measure(*place);
      lightest = &*std::ranges::min_element(neighbours_, {}, &Neighbour::weight);
    }
  }
}

void Neighbours::take_over(Neighbour& newcomer) {
  newcomer.first_rise = 0;
  for (Neighbour& old : neighbours_) {
    const double pause = old.silent_seconds - newcomer.run_seconds;
    if (!old.workload || old.run_seconds < 30 || pause < -2 || pause > 10) continue;
    if (old.weight() < newcomer.latest.misses / 4 || old.weight() > newcomer.latest.misses * 4)
      continue;
    old.workload = newcomer.workload;
    old.id = newcomer.id;
    old.latest = newcomer.latest;
    old.run_seconds = newcomer.run_seconds;
    old.silent_seconds = 0;
    newcomer = {};
    return;
  }
}

void Neighbours::note_well(double seconds) {
  calm_seconds_ = std::min(calm_seconds_ + seconds, kCalmMemorySeconds);
  const double share = std::min(seconds / std::min(calm_seconds_, kAlibiSeconds), 1.0);
  const auto fading = static_cast<float>(1 - seconds / (seconds + 4 * kCalmMemorySeconds));
  for (Neighbour& one : neighbours_) {
    move_towards(one.calm.references, one.latest.references, share);
    move_towards(one.calm.misses, one.latest.misses, share);
    one.tolerated.references = std::max(one.tolerated.references * fading, one.calm.references);
    one.tolerated.misses = std::max(one.tolerated.misses * fading, one.calm.misses);
    one.bad = {};
  }
  const double deviation = latest_misses_ - calm_mean_;
  const double slow = seconds / calm_seconds_;
  calm_mean_ += deviation * slow;
  calm_variance_ += (deviation * (latest_misses_ - calm_mean_) - calm_variance_) * slow;
}

void Neighbours::note_suffering(double share) {
  bad_misses_ += share * (latest_misses_ - bad_misses_);
  for (Neighbour& one : neighbours_) {
    move_towards(one.bad.references, one.latest.references, share);
    move_towards(one.bad.misses, one.latest.misses, share);
    move_towards(one.bad_squared_misses, square(one.latest.misses), share);
  }
}

void Neighbours::note_opening(const Harm& harm) {
  for (Neighbour& one : neighbours_) {
    one.first_rise = static_cast<float>(
        std::max(one.bad.misses - std::min(one.calm.misses, one.tolerated.misses), 0.0F) /
        harm.cost);
  }
}

double Neighbours::score(const Neighbour& one, const Harm& harm) const {
  const double rise = one.rise();
  if (rise <= 0 || one.bad.references <= 0) return 0;
  const double share = rise / bad_misses_;
  if (share < kMinShare || rise < kMinShareOfHarm * harm.extra_misses) return 0;
  if (harm.lost_cycles > kMaxCyclesPerMiss * (harm.extra_misses + share * harm.misses)) return 0;
  if (one.first_rise < kFirst * rise / harm.cost) return 0;
  if (rise < std::sqrt(calm_variance_) * kRestless / calm_seconds_) return 0;
  const double alibi = std::max(one.tolerated.misses / one.bad.misses,
                                one.tolerated.references / one.bad.references);
  const double presence = square(one.bad.misses) / one.bad_squared_misses;
  return std::min(square(presence), 1.0) * (1 - square(alibi));
}

std::vector<Suspect> Neighbours::suspects(const Harm& harm) const {
  double largest_rise = 0;
  for (const Neighbour& one : neighbours_) {
    if (score(one, harm) >= kMinScore) largest_rise = std::max(largest_rise, one.rise());
  }
  std::vector<Suspect> all;
  for (const Neighbour& one : neighbours_) {
    if (largest_rise == 0 || !one.workload || one.workload->path == kOther) continue;
    const double weighed = score(one, harm) * std::sqrt(std::min(one.rise() / largest_rise, 1.0));
    if (weighed >= kMinScore) all.push_back({one.workload, one.cache_id, weighed});
  }
  std::ranges::stable_sort(all, std::greater{}, &Suspect::score);
  return {all.begin(), all.begin() + std::min(all.size(), kListed)};
}

std::vector<TopMisser> Neighbours::top_missers() const {
  std::vector<TopMisser> all;
  for (const Neighbour& one : neighbours_) {
    const double share = std::min(one.bad.misses / bad_misses_, 1.0);
    if (share >= kMinShare) all.push_back({one.workload, one.cache_id, share});
  }
  std::ranges::stable_sort(all, std::greater{}, &TopMisser::share);
  return {all.begin(), all.begin() + std::min(all.size(), kListed)};
}

double Neighbours::rise() const {
  double sum = 0;
  for (const Neighbour& one : neighbours_) sum += one.rise();
  return sum;
}

void Neighbours::revise(const std::function<WorkloadPtr(const WorkloadPtr&)>& revised) {
  for (Neighbour& one : neighbours_) {
    if (one.workload) one.workload = revised(one.workload);
    if (!one.workload) one = {};
  }
}

}  // namespace llc
