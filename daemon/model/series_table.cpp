#include "model/series_table.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>

namespace llc {
namespace {

constexpr double kScoreFadeSeconds = 15;
constexpr double kClearlyBusier = 2;
constexpr std::size_t kPlacesPerChange = 5;  // per minute
constexpr std::size_t kContendersPerPlace = 4;

bool is_kept(const SeriesKey& key) { return key.pid == kNoPid && key.workload->keep; }

using Rank = std::pair<bool, double>;  // whether it is kept, then its score

template <typename T>
void keep_best(std::vector<std::pair<Rank, T>>& ranked, std::size_t most) {
  const auto end = ranked.begin() + std::min(ranked.size(), most);
  std::ranges::partial_sort(ranked, end, std::greater{}, &std::pair<Rank, T>::first);
  ranked.erase(end, ranked.end());
}

}  // namespace

SeriesTable::SeriesTable(std::size_t events, Time start)
    : other_{.key = SeriesKey(other_workload()), .series = {std::vector<double>(events), start}} {}

void SeriesTable::offer(const SeriesKey& key, double weight, Time now) {
  const auto place = places_.find(key);
  if (key.workload->excluded) {
    // Since a reload. Left to run out, its series would show an idle workload.
    if (place != places_.end()) unseat(place->second, now);
  } else if (place != places_.end()) {
    place->second.key.workload = key.workload;  // its names may have become known
    place->second.score += weight;
    place->second.last_event = now;
  } else if (const auto contender = contenders_.find(key); contender != contenders_.end()) {
    contender->second.score += weight;
    contender->second.last_event = now;
  } else if (key != other_.key) {
    newcomers_.push_back({key, weight});
  }
}

// There may be a hundred thousand, so a flat table adds up those that came from several CPUs.
void SeriesTable::shortlist_newcomers(std::size_t most, Time now) {
  std::vector<Newcomer*> slots(std::bit_ceil(2 * newcomers_.size()));
  std::vector<std::pair<Rank, const Newcomer*>> ranked;
  ranked.reserve(newcomers_.size());
  for (Newcomer& newcomer : newcomers_) {
    std::size_t slot = newcomer.key.hash;
    while (slots[slot &= slots.size() - 1] != nullptr && slots[slot]->key != newcomer.key) ++slot;
    if (slots[slot] == nullptr) {
      ranked.emplace_back(Rank(), slots[slot] = &newcomer);
    } else {
      slots[slot]->score += newcomer.score;
    }
  }
  for (auto& [rank, newcomer] : ranked) rank = {is_kept(newcomer->key), newcomer->score};
  keep_best(ranked, most);
  for (const auto& [rank, newcomer] : ranked) contenders_[newcomer->key] = {newcomer->score, now};

  if (newcomers_.size() < newcomers_.capacity() / 4) newcomers_.shrink_to_fit();
  newcomers_.clear();
}

std::vector<const SeriesTable::Place*> SeriesTable::quietest_last() const {
  std::vector<const Place*> sorted;
  sorted.reserve(places_.size() + 1);
  for (const auto& entry : places_) sorted.push_back(&entry.second);
  std::ranges::sort(sorted, std::greater{}, [](const Place* place) {
    return std::tuple(is_kept(place->key), place->score, place->id);
  });
  return sorted;
}

void SeriesTable::admit(const Tick& tick, std::size_t limit, Duration retention) {
  const Time now = tick.end;
  std::erase_if(places_,
                [&](const auto& entry) { return now - entry.second.last_event > retention; });
  std::erase_if(parked_, [&](const auto& entry) { return now - entry.second.since > retention; });
  std::erase_if(displacements_, [&](Time at) { return now - at > std::chrono::minutes(1); });
  shortlist_newcomers(limit * kContendersPerPlace, now);
  if (contenders_.empty() && places_.size() <= limit) return;

  std::vector<const Place*> victims = quietest_last();
  for (; victims.size() > limit; victims.pop_back()) unseat(*victims.back(), now);

  std::vector<std::pair<Rank, const ByKey<Contender>::value_type*>> ranked;
  ranked.reserve(contenders_.size());
  for (const auto& entry : contenders_) {
    ranked.emplace_back(Rank(is_kept(entry.first), entry.second.score), &entry);
  }
  keep_best(ranked, limit * kContendersPerPlace);

  const std::size_t changes = std::max<std::size_t>(limit / kPlacesPerChange, 1);
  const auto displaces = [&](const SeriesKey& key, double score) {
    if (victims.empty() || is_kept(victims.back()->key)) return false;
    return is_kept(key) ||
           (displacements_.size() < changes && score > kClearlyBusier * victims.back()->score);
  };
  ByKey<Contender> waiting(ranked.size());
  for (const auto& [rank, entry] : ranked) {
    const auto& [key, contender] = *entry;
    const bool active = contender.last_event == now;
    if (active && places_.size() >= limit && displaces(key, contender.score)) {
      unseat(*victims.back(), now);
      victims.pop_back();
      displacements_.push_back(now);
    }
    if (active && places_.size() < limit) {
      seat(key, contender.score, tick);
    } else if (now - contender.last_event < std::chrono::minutes(1)) {
      waiting.insert(contenders_.extract(key));
    }
  }
  contenders_ = std::move(waiting);
}

void SeriesTable::seat(const SeriesKey& key, double score, const Tick& tick) {
  auto parked = parked_.extract(key);
  auto totals = parked ? std::move(parked.mapped().totals) : std::vector<double>(tick.events);
  places_.emplace(
      key, Place{++last_id_, key, {std::move(totals), tick.end - tick.length}, score, tick.end});
}

void SeriesTable::unseat(const Place& place, Time now) {
  const SeriesKey key = place.key;
  parked_[key] = {place.series.totals(), now};
  places_.erase(key);
}

SeriesTable::Place& SeriesTable::find(const SeriesKey& key) {
  const auto place = places_.find(key);
  return place == places_.end() ? other_ : place->second;
}

void SeriesTable::close_tick(const Tick& tick, std::span<const int> unreliable_cpus,
                             const ModelSettings& settings) {
  const double fade = std::exp(-to_seconds(tick.length) / kScoreFadeSeconds);
  for (auto& [key, place] : places_) {
    place.series.close_tick(tick, unreliable_cpus, settings);
    place.score *= fade;
  }
  for (auto& [key, contender] : contenders_) contender.score *= fade;
  other_.series.close_tick(tick, unreliable_cpus, settings);
}

std::vector<const SeriesTable::Place*> SeriesTable::places() const {
  auto sorted = quietest_last();
  std::ranges::stable_sort(sorted, std::greater{}, &Place::score);
  sorted.push_back(&other_);
  return sorted;
}

}  // namespace llc
