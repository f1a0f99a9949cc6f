#include "model/series_table.h"

#include <algorithm>
#include <cmath>
#include <memory_resource>
#include <queue>

namespace llc {
namespace {

constexpr double kScoreDecaySeconds = 15;

// Each replacement makes a new series in Prometheus, so two rules keep them rare. A candidate must
// score more than twice as much as the entry that it replaces, and only one entry in five may be
// replaced in a minute.
constexpr double kScoreRatioToReplace = 2;
constexpr std::size_t kEntriesPerReplacement = 5;
constexpr Duration kReplacementWindow = std::chrono::minutes(1);

constexpr std::size_t kCandidatesPerEntry = 4;
constexpr Duration kMaxCandidateIdleTime = std::chrono::minutes(1);

// Tells whether the key is that of a cgroup that matches `cgroups.keep`.
bool is_kept(const SeriesKey& key) { return key.pid == kNoPid && key.workload->keep; }

// Orders entries or candidates. A kept cgroup ranks above all others, and then the score decides.
template <typename T>
std::pair<bool, double> rank(const T* item) {
  return {is_kept(item->key), item->score};
}

bool outranks(const SeriesTable::Entry* one, const SeriesTable::Entry* another) {
  if (rank(one) == rank(another)) return one->id > another->id;
  return rank(one) > rank(another);
}

}  // namespace

SeriesTable::SeriesTable(std::size_t events, Time start, HasExited has_exited)
    : has_exited_(std::move(has_exited)),
      other_{.key = SeriesKey(other_workload()), .series = {std::vector<double>(events), start}} {}

void SeriesTable::offer(const SeriesKey& key, double score, Time now) {
  const auto found = entries_.find(key);
  if (key.workload->excluded) {
    // A name that is learnt late can exclude a workload that has a series. If the series stayed
    // until the end of the retention, it would show a busy workload as idle.
    if (found != entries_.end()) evict(found->second, now).listed = false;
  } else if (found != entries_.end()) {
    Entry& entry = found->second;
    entry.key.workload = key.workload;  // The pod's name may have become known since the last tick.
    entry.score += score;
    entry.last_event = now;
  } else if (key != other_.key) {
    candidates_.push_back({key, score, now});
  }
}

void SeriesTable::revise(const ReviseWorkload& revised, Time now) {
  const auto is_outdated = [&](const SeriesKey& key) {
    const WorkloadPtr workload = revised(key.workload);
    return workload->excluded || (!key.is_program() && workload->path != key.workload->path);
  };
  for (auto& [key, evicted] : evicted_) evicted.listed &= !is_outdated(key);
  for (const Entry* entry : unsorted_entries()) {
    if (is_outdated(entry->key)) evict(*entry, now).listed = false;
  }
  for (auto& [key, entry] : entries_) entry.key.workload = revised(entry.key.workload);
  std::erase_if(candidates_, [&](const Candidate& one) { return is_outdated(one.key); });
}

void SeriesTable::expire(Time now, Duration retention) {
  for (const Entry* entry : unsorted_entries()) {
    if (now - entry->last_event <= retention) continue;
    evict(*entry, now);
    expiries_.push_back(now);
  }
  std::erase_if(expiries_, [&](Time at) { return now - at > kReplacementWindow; });
  std::erase_if(evicted_,
                [&](const auto& item) { return now - item.second.evicted_at > retention; });
  std::erase_if(replacements_, [&](Time at) { return now - at > kReplacementWindow; });
}

// Merges the offers for each workload, and forgets all candidates but the best.
void SeriesTable::keep_best_candidates(std::size_t count, Time now) {
  // A tick can bring a hundred thousand offers, so the index takes its nodes from one arena.
  std::pmr::monotonic_buffer_resource arena;
  std::pmr::unordered_map<std::reference_wrapper<const SeriesKey>, Candidate*, SeriesKey::Hash,
                          std::equal_to<SeriesKey>>
      index(candidates_.size(), &arena);
  std::vector<Candidate*> best;
  for (Candidate& offer : candidates_) {
    if (now - offer.last_event >= kMaxCandidateIdleTime) continue;
    const auto [found, is_new] = index.try_emplace(offer.key, &offer);
    if (is_new) {
      best.push_back(&offer);
    } else {
      Candidate& merged = *found->second;
      const bool lasting = merged.lasting || merged.last_event != offer.last_event;
      merged = {offer.key, merged.score + offer.score, offer.last_event, lasting};
    }
  }
  // The scores of exited processes would keep living ones from being among the best.
  if (has_exited_) std::erase_if(best, [&](Candidate* one) { return has_ended(*one, now); });
  if (best.size() > count) {
    std::ranges::nth_element(best, best.begin() + count, std::greater{}, rank<Candidate>);
    best.resize(count);
  }
  std::vector<Candidate> remaining;
  remaining.reserve(candidates_.size());  // The next tick will probably bring as many offers.
  for (Candidate* candidate : best) remaining.push_back(std::move(*candidate));
  candidates_ = std::move(remaining);
}

// Asks the kernel only once, in the first tick in which the candidate is idle.
bool SeriesTable::has_ended(Candidate& candidate, Time now) const {
  if (candidate.last_event == now || candidate.seen_alive) return false;
  candidate.seen_alive = !has_exited_(candidate.key.pid);
  return !candidate.seen_alive;
}

// Gives free series, and those of exited processes, to living processes that use the cache. These
// replacements are not rationed. An entry that was active in this tick stays, so that its last
// events are served.
void SeriesTable::replace_exited(const Tick& tick, std::size_t limit) {
  std::vector<const Candidate*> waiting;
  for (const Candidate& one : candidates_) {
    if (one.lasting && one.last_event == tick.end && one.score > 0) waiting.push_back(&one);
  }
  if (waiting.empty() || entries_.size() > limit) return;
  std::vector<const Entry*> idle = unsorted_entries();
  std::erase_if(idle, [&](const Entry* entry) { return entry->last_event == tick.end; });
  if (idle.empty() && entries_.size() == limit) return;
  std::ranges::sort(waiting, std::greater{}, rank<Candidate>);
  std::ranges::sort(idle, outranks);

  for (const Candidate* candidate : waiting) {
    const bool full = entries_.size() == limit;
    while (full && !idle.empty() && !has_exited_(idle.back()->key.pid)) idle.pop_back();
    if (full && idle.empty()) break;
    if (has_exited_(candidate->key.pid)) continue;
    if (full) {
      // An exited process cannot come back, so its totals need not be remembered.
      entries_.erase(SeriesKey(idle.back()->key));
      idle.pop_back();
    }
    add_entry(*candidate, tick);
  }
  forget_admitted_candidates();
}

void SeriesTable::forget_admitted_candidates() {
  std::erase_if(candidates_,
                [&](const Candidate& candidate) { return entries_.contains(candidate.key); });
}

// With a short retention, expiry alone could replace the whole table many times a minute. So to
// take a place that has just expired counts as a replacement, except for a series that comes back.
bool SeriesTable::takes_expired_place(const Candidate& candidate, std::size_t limit) const {
  return entries_.size() < limit && entries_.size() + expiries_.size() >= limit &&
         !evicted_.contains(candidate.key);
}

bool SeriesTable::may_replace(const Candidate& candidate, std::size_t limit) const {
  const std::size_t max_replacements = std::max<std::size_t>(limit / kEntriesPerReplacement, 1);
  return is_kept(candidate.key) || replacements_.size() < max_replacements;
}

// Returns the candidates that could get a series in this tick, the best first.
std::vector<const SeriesTable::Candidate*> SeriesTable::eligible_candidates(std::size_t limit,
                                                                            Time now) const {
  const bool has_room = entries_.size() < limit;
  std::vector<const Candidate*> eligible;
  for (const Candidate& candidate : candidates_) {
    const bool active = candidate.last_event == now;
    if (active && (has_room || may_replace(candidate, limit))) eligible.push_back(&candidate);
  }
  std::ranges::sort(eligible, std::greater{}, rank<Candidate>);
  return eligible;
}

void SeriesTable::admit(const Tick& tick, std::size_t limit, Duration retention) {
  const Time now = tick.end;
  expire(now, retention);
  keep_best_candidates(limit * kCandidatesPerEntry, now);
  if (has_exited_) replace_exited(tick, limit);
  const auto eligible = eligible_candidates(limit, now);
  if (eligible.empty() && entries_.size() <= limit) return;

  // The top of this queue is the entry of the lowest rank.
  std::priority_queue victims(outranks, unsorted_entries());
  const auto evict_lowest = [&] {
    const Entry& lowest = *victims.top();
    victims.pop();
    evict(lowest, now);
  };
  while (entries_.size() > limit) evict_lowest();  // A reload has lowered the limit.

  for (const Candidate* candidate : eligible) {
    if (entries_.size() == limit) {
      if (victims.empty() || !may_replace(*candidate, limit)) break;
      const Entry& lowest = *victims.top();
      const bool clearly_busier = candidate->score > kScoreRatioToReplace * lowest.score;
      if (is_kept(lowest.key) || !(clearly_busier || is_kept(candidate->key))) break;
      // Short commands would use up the replacements, only to leave a series that never changes.
      if (has_exited_ && (!candidate->lasting || has_exited_(candidate->key.pid))) continue;
      evict_lowest();
      replacements_.push_back(now);
    } else if (takes_expired_place(*candidate, limit)) {
      if (!may_replace(*candidate, limit)) continue;
      expiries_.pop_front();
      replacements_.push_back(now);
    }
    add_entry(*candidate, tick);
  }
  forget_admitted_candidates();
}

void SeriesTable::add_entry(const Candidate& candidate, const Tick& tick) {
  const SeriesKey& key = candidate.key;
  std::vector<double> totals(tick.events);
  if (auto earlier = evicted_.extract(key)) {
    totals = std::move(earlier.mapped().totals);
    if (!expiries_.empty()) expiries_.pop_back();
  }
  entries_.emplace(key, Entry{.id = ++last_id_,
                              .key = key,
                              .score = candidate.score,
                              .last_event = tick.end,
                              .series = {std::move(totals), tick.end - tick.length}});
}

SeriesTable::Evicted& SeriesTable::evict(const Entry& entry, Time now) {
  const SeriesKey key = entry.key;
  Evicted& evicted = evicted_[key] = {entry.series.totals(), entry.last_event, now};
  entries_.erase(key);
  return evicted;
}

SeriesTable::Entry& SeriesTable::find(const SeriesKey& key) {
  const auto found = entries_.find(key);
  return found == entries_.end() ? other_ : found->second;
}

void SeriesTable::close_tick(const Tick& tick, const Gaps& gaps, const ModelSettings& settings) {
  const double decay = std::exp(-to_seconds(tick.length) / kScoreDecaySeconds);
  for (auto& [key, entry] : entries_) {
    entry.series.close_tick(tick, gaps, settings);
    entry.score *= decay;
  }
  for (Candidate& candidate : candidates_) candidate.score *= decay;
  other_.series.close_tick(tick, gaps, settings);
}

std::vector<const SeriesTable::Entry*> SeriesTable::unsorted_entries() const {
  std::vector<const Entry*> all;
  all.reserve(entries_.size() + 1);
  for (const auto& [key, entry] : entries_) all.push_back(&entry);
  return all;
}

std::vector<const SeriesTable::Entry*> SeriesTable::entries() const {
  auto sorted = unsorted_entries();
  std::ranges::sort(sorted, [](const Entry* one, const Entry* another) {
    if (one->score == another->score) return outranks(one, another);
    return one->score > another->score;
  });
  sorted.push_back(&other_);
  return sorted;
}

}  // namespace llc
