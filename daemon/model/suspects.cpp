#include "model/suspects.h"

#include <algorithm>

namespace llc {
namespace {

constexpr std::size_t kCachesPerVictim = 4;
constexpr std::size_t kSuspectsPerVictim = 3;
constexpr double kMinScore = 0.5;

// This bounds the series of scores when a whole host suffers.
constexpr std::size_t kMaxVictims = 50;

// A cache is searched if the victim has this share of its new misses there.
constexpr double kMinShareOnCache = 0.1;

// The misses of a fellow victim always correlate, so it is a suspect only if its references grew by
// this factor.
constexpr double kMinGrowthOfVictim = 2;

// The calm times weigh as much as the drop, once they have been observed for this long.
constexpr double kCalmSecondsForFullWeight = 60;

// Neighbours that rose at the same moment correlate equally well. A score therefore loses up to
// this share for a smaller rise than another suspect's, and as much again if its own ratio has
// fallen.
constexpr double kTieBreak = 0.15;

}  // namespace

void SuspectSearch::match_entries(std::vector<const SeriesTable::Entry*> entries) {
  std::ranges::sort(entries, {}, &SeriesTable::Entry::id);
  // Ids only grow, so the entries that remain come first and are in the same order as before.
  std::size_t old = 0;
  for (std::size_t i = 0; i < entries.size(); ++i, ++old) {
    const WorkloadPtr& workload = entries[i]->key.workload;
    while (old < users_.size() && users_[old].id != entries[i]->id) ++old;
    if (old >= users_.size()) {
      old = users_.size();
      users_.push_back({.id = entries[i]->id, .first_seen = now_});
      cgroups_.emplace_back();
    }
    if (old != i) {
      users_[i] = users_[old];
      cgroups_[i] = std::move(cgroups_[old]);
    }
    // A container's names can arrive after its first tick.
    if (cgroups_[i].workload != workload) {
      cgroups_[i].workload = workload;
      users_[i].family = family_of(*workload);
    }
    cgroups_[i].tick = {};
  }
  users_.resize(entries.size());
  cgroups_.resize(entries.size());
}

std::optional<std::size_t> SuspectSearch::position_of(std::uint64_t id) const {
  const auto found = std::ranges::lower_bound(users_, id, {}, &CacheUser::id);
  if (found == users_.end() || found->id != id) return std::nullopt;
  return found - users_.begin();
}

void SuspectSearch::open_tick(const Tick& tick, std::vector<const SeriesTable::Entry*> entries,
                              std::span<SeriesTable::Entry* const> owners,
                              std::optional<std::size_t> l2_prefetch_event) {
  now_ = tick.end;
  l2_prefetch_event_ = l2_prefetch_event;
  match_entries(std::move(entries));
  positions_.clear();
  for (const auto* owner : owners) positions_.push_back(position_of(owner->id).value_or(0));

  reliable_ = !tick.lacks_a_cpu && tick.flush_error == 0 && tick.length > Duration{};
  cache_of_cpu_.clear();
  for (const CpuTick& cpu : tick.cpus) {
    reliable_ &=
        cpu.reliable() && (!l2_prefetch_event || cpu.events[*l2_prefetch_event].reliable());
    cache_of_cpu_.push_back(cpu.cache_id ? &caches_[*cpu.cache_id] : nullptr);
  }
  for (auto& [id, cache] : caches_) cache.tallies.assign(users_.size(), {});
}

void SuspectSearch::charge(const Task& task, const CpuTick& cpu, const Sums& sums,
                           std::span<const Tally> tallies) {
  const std::size_t position = positions_[task.cgroup_index];
  cgroups_[position].tick.add(sums);
  Cache* cache = cache_of_cpu_[task.cpu_index];
  if (cache == nullptr) return;
  CacheTally& tally = cache->tallies[position];
  tally.references += static_cast<float>(sums.references.count);
  tally.misses += static_cast<float>(sums.misses.count);
  tally.variance += static_cast<float>(sums.misses.variance);
  if (const auto event = l2_prefetch_event_) {
    tally.prefetched +=
        static_cast<float>(cpu.events[*event].scaled(tallies[*event].count).value_or(0));
  }
}

void SuspectSearch::close_tick(const Tick& tick, const Gaps& gaps) {
  if (!reliable_) return;
  for (auto& [id, cache] : caches_) cache.neighbours.add(tick, users_, cache.tallies);
  // A CPU that sampled widens the margin of every cgroup that used the same cache.
  std::map<const Cache*, Counts> in_doubt;
  for (std::size_t i = 0; i < tick.cpus.size() && !gaps.cpus.empty(); ++i) {
    const auto gap = gaps.cpus.find(tick.cpus[i].cpu);
    if (gap != gaps.cpus.end()) in_doubt[cache_of_cpu_[i]] += gap->second.in_doubt;
  }
  for (std::size_t position = 0; position < users_.size(); ++position) {
    Sums& sums = cgroups_[position].tick;
    if (users_[position].id == 0 || sums.references.count <= 0) continue;
    sums.seconds = to_seconds(tick.length);
    sums.add_doubt(gaps.in_doubt);
    for (const auto& [cache, events] : in_doubt) {
      if (cache == nullptr || cache->tallies[position].references > 0) {
        sums.add_doubt(events);
        sums.sampled_ticks = 1;
      }
    }
    judge(position, gaps.max_sample_errors);
  }
}

void SuspectSearch::judge(std::size_t position, const Counts& max_sample_errors) {
  Cgroup& cgroup = cgroups_[position];
  DropDetector& detector = cgroup.detector;
  if (detector.is_victim(now_) && !suspects_of(position).empty()) detector.explain(now_);
  if (detector.outlasts_usual(now_)) {
    detector = {};
    cgroup.evidence.clear();
  }
  if (detector.add(now_, cgroup.tick, max_sample_errors)) {
    for (Evidence& evidence : cgroup.evidence) evidence.begin_drop();
  }
  const bool in_drop = detector.in_drop(now_);
  if (in_drop) watch_worst_cache(position);
  for (Evidence& evidence : cgroup.evidence) {
    const Cache& cache = caches_.at(evidence.cache_id());
    if (in_drop) {
      evidence.add_drop(cache.neighbours, cache.tallies[position], detector.usual_ratio(),
                        cgroup.tick.seconds, detector.age(now_));
      if (detector.fell_at(now_)) evidence.note_present(cache.neighbours);
    } else {
      evidence.add_calm(cache.neighbours, cgroup.tick.seconds);
    }
  }
}

// Starts to gather evidence on the cache where the victim has the most new misses in this tick.
void SuspectSearch::watch_worst_cache(std::size_t position) {
  std::vector<Evidence>& watched = cgroups_[position].evidence;
  const double miss_ratio = 1 - cgroups_[position].detector.usual_ratio();
  const auto extra_misses = [&](const auto& cache) {
    const CacheTally& tally = cache.second.tallies[position];
    return (tally.misses - miss_ratio * tally.references) / cgroups_[position].tick.seconds;
  };
  const auto worst = std::ranges::max_element(caches_, {}, extra_misses);
  if (worst == caches_.end() || extra_misses(*worst) <= 0) return;
  if (std::ranges::count(watched, worst->first, &Evidence::cache_id) > 0) return;
  if (watched.size() == kCachesPerVictim) {
    const auto mildest = std::ranges::min_element(watched, {}, &Evidence::extra_misses);
    if (mildest->extra_misses() > kMinShareOnCache * extra_misses(*worst)) return;
    watched.erase(mildest);
  }
  watched.emplace_back(worst->first, worst->second.neighbours);
}

std::vector<Suspect> SuspectSearch::suspects_of(std::size_t position) const {
  const Cgroup& victim = cgroups_[position];
  const double calm_weight =
      std::min(victim.detector.usual_seconds() / kCalmSecondsForFullWeight, 1.0) / 2;
  double extra_misses = 0;
  for (const Evidence& evidence : victim.evidence) extra_misses += evidence.extra_misses();

  std::vector<std::pair<Suspect, double>> with_rise;
  double largest_rise = 0;
  for (const Evidence& evidence : victim.evidence) {
    if (evidence.extra_misses() < kMinShareOnCache * extra_misses) continue;
    const CacheNeighbours& cache = caches_.at(evidence.cache_id()).neighbours;
    for (std::size_t i = 0; i < CacheNeighbours::kCount; ++i) {
      double score = evidence.score(cache, i, calm_weight);
      if (score < kMinScore) continue;
      const auto suspect = position_of(cache.all()[i].user.id);
      if (!suspect || *suspect == position) continue;
      if (const DropDetector& own = cgroups_[*suspect].detector; own.is_victim(now_)) {
        if (!own.references_grew(kMinGrowthOfVictim)) continue;
        score *= 1 - kTieBreak;
      }
      with_rise.push_back(
          {{cgroups_[*suspect].workload, evidence.cache_id(), score}, evidence.rise(i)});
      largest_rise = std::max(largest_rise, evidence.rise(i));
    }
  }

  std::vector<Suspect> suspects;
  for (auto& [suspect, rise] : with_rise) {
    suspect.score *= 1 - kTieBreak * (1 - rise / largest_rise);
    if (suspect.score >= kMinScore) suspects.push_back(std::move(suspect));
  }
  std::ranges::stable_sort(suspects, std::greater{}, &Suspect::score);
  // A neighbour on several caches is listed once, with the cache where its score is highest.
  std::vector<Suspect> best;
  for (Suspect& suspect : suspects) {
    const bool listed = std::ranges::count(best, suspect.workload, &Suspect::workload) > 0;
    if (!listed && best.size() < kSuspectsPerVictim) best.push_back(std::move(suspect));
  }
  return best;
}

std::vector<Victim> SuspectSearch::victims() const {
  std::vector<Victim> all;
  for (std::size_t position = 0; position < cgroups_.size(); ++position) {
    const DropDetector& detector = cgroups_[position].detector;
    if (!detector.is_victim(now_)) continue;
    all.push_back({cgroups_[position].workload, detector.usual_ratio(), detector.latest_fall(),
                   detector.age(now_), suspects_of(position)});
  }
  std::ranges::stable_sort(
      all, {}, [](const Victim& victim) { return victim.ratio.value - victim.usual_ratio; });
  if (all.size() > kMaxVictims) all.resize(kMaxVictims);
  return all;
}

}  // namespace llc
