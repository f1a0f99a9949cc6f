#include "model/series_table.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace llc {
namespace {

constexpr double kScoreFadeSeconds = 15;
constexpr double kClearlyBusier = 2;
constexpr std::size_t kPlacesPerChange = 5;  // per minute
constexpr std::size_t kContendersPerPlace = 4;

bool is_kept(const SeriesKey& key) { return key.pid == kNoPid && key.workload->keep; }

}  // namespace

std::size_t SeriesKey::Hash::operator()(const SeriesKey& key) const {
  const std::hash<std::string_view> hash;
  return (hash(key.workload->path) * 31 + hash({key.comm.data(), key.comm.size()})) * 31 + key.pid;
}

SeriesTable::SeriesTable(std::size_t events, Time start)
    : other_{.series = {std::vector<double>(events), start}} {
  other_.key.workload = other_workload();
}

void SeriesTable::offer(const SeriesKey& key, double weight, Time now) {
  const auto place = places_.find(key);
  if (key.workload->excluded) {
    // Since a reload. Left to run out, its series would show an idle workload.
    if (place != places_.end()) unseat(place->second, now);
  } else if (place != places_.end()) {
    place->second.key.workload = key.workload;  // its names may have become known
    place->second.score += weight;
    place->second.last_event = now;
  } else if (key != other_.key) {
    Contender& contender = contenders_[key];
    contender.score += weight;
    contender.last_event = now;
  }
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
  if (contenders_.empty() && places_.size() <= limit) return;

  std::vector<const Place*> victims = quietest_last();
  for (; victims.size() > limit; victims.pop_back()) unseat(*victims.back(), now);

  struct Ranked {
    std::pair<bool, double> rank;
    const ByKey<Contender>::value_type* entry;
  };
  std::vector<Ranked> ranked;
  ranked.reserve(contenders_.size());
  for (const auto& entry : contenders_) {
    ranked.push_back({{is_kept(entry.first), entry.second.score}, &entry});
  }
  const std::size_t best = std::min(ranked.size(), limit * kContendersPerPlace);
  std::ranges::partial_sort(ranked, ranked.begin() + best, std::greater{}, &Ranked::rank);
  ranked.resize(best);

  const std::size_t changes = std::max<std::size_t>(limit / kPlacesPerChange, 1);
  const auto displaces = [&](const SeriesKey& key, double score) {
    if (victims.empty() || is_kept(victims.back()->key)) return false;
    return is_kept(key) ||
           (displacements_.size() < changes && score > kClearlyBusier * victims.back()->score);
  };
  ByKey<Contender> waiting;
  for (const Ranked& next : ranked) {
    const auto& [key, contender] = *next.entry;
    const bool active = contender.last_event == now;
    if (active && places_.size() >= limit && displaces(key, contender.score)) {
      unseat(*victims.back(), now);
      victims.pop_back();
      displacements_.push_back(now);
    }
    if (active && places_.size() < limit) {
      seat(key, contender.score, tick);
    } else if (now - contender.last_event < std::chrono::minutes(1)) {
      waiting.insert(*next.entry);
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
