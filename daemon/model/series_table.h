#pragma once

#include <concepts>
#include <cstdint>
#include <deque>
#include <span>
#include <unordered_map>
#include <vector>

#include "model/series.h"
#include "model/series_key.h"

namespace llc {

// Decides which workloads of one scope have a series of their own. All others share the series
// `other`. In each tick, the caller does these in order:
//   1. offer() for each workload that was active;
//   2. admit(), which gives the busiest ones a series;
//   3. charges the counts to the entries that find() returns;
//   4. close_tick().
class SeriesTable {
 public:
  // What is known of whether a process lives. A new one is checked a tick after it was first seen.
  // After that it is checked once it has been quiet for three seconds, and then ever more rarely.
  struct Liveness {
    Time check_after;
    bool lasting = false;  // It has been found alive, a tick or more after it was first seen.
    bool exited = false;
  };
  struct Entry {
    std::uint64_t id = 0;  // An id is never reused. That of `other` is 0.
    SeriesKey key;
    double score = 0;  // References plus misses, decaying exponentially.
    std::int64_t active_ticks = 0;
    Time last_event;
    Liveness liveness;
    Series series;
  };

  SeriesTable(std::size_t events, Time start);

  // Adds `score` to the workload's score. A workload without a series becomes a candidate for one,
  // unless there are enough better ones. Returns false if it is sure to be counted as `other`.
  bool offer(const SeriesRef& key, double score, Time now);
  void admit(const Tick& tick, std::size_t limit, Duration retention);
  // Returns the entry of `other` for a workload that has none of its own.
  Entry& find(const SeriesRef& key);
  Entry& other() { return other_; }
  void close_tick(const Tick& tick, const Gaps& gaps, const ModelSettings& settings);

  // For a table of processes. Before each tick is added, the caller takes the processes whose exit
  // would make a difference, and reports those of them that have exited. An exited process gives
  // way to a living one, and only a lasting process can take another's series.
  std::vector<std::uint32_t> take_processes_to_check(Time now);
  void note_exits(std::span<const std::uint32_t> pids);

  // Removes the series whose workloads are now excluded, or now have another `cgroup` label.
  void revise(const ReviseWorkload& revised, Time now);

  // Returns the entries with the busiest first and `other` last.
  std::vector<const Entry*> entries() const;

  // Visits the workload and the time of the last event of each series, including the series that
  // were evicted within the retention.
  void for_each_workload(const std::invocable<WorkloadPtr, Time> auto& visit) const {
    for (const auto& [key, entry] : entries_) visit(entry.key.workload, entry.last_event);
    for (const auto& [key, evicted] : evicted_) {
      if (evicted.listed) visit(key.workload, evicted.last_event);
    }
    visit(other_.key.workload, other_.last_event);
  }

  // An offer makes a difference only if its key is one of these, or if its score exceeds the bar.
  void for_each_key(const std::invocable<SeriesKey> auto& visit) const {
    for (const auto& [key, entry] : entries_) visit(key);
    for (const auto& [key, candidate] : candidates_) visit(key);
  }
  double bar() const { return bar_; }

  // Counts all the workloads that take memory here, with or without a series.
  std::size_t size() const { return entries_.size() + candidates_.size() + evicted_.size(); }

 private:
  static constexpr double kNoBar = -1;

  struct Candidate {
    SeriesKey key;
    double score = 0;
    std::int64_t active_ticks = 0;
    Time last_event;
    Liveness liveness;
  };
  struct Evicted {
    std::vector<double> totals;
    Time last_event;
    Time evicted_at;
    bool listed = true;  // If it is false, the workload's names are no longer served.
  };
  template <typename T>
  using ByKey = std::unordered_map<SeriesKey, T, SeriesHash, std::equal_to<>>;

  void expire(Time now, Duration retention);
  void keep_best_candidates(std::size_t count, Time now);
  std::vector<const Candidate*> active_candidates(Time now) const;
  void replace_exited(const Tick& tick, std::size_t limit);
  void replace_short_lived(const Tick& tick, std::size_t limit);
  bool takes_expired_place(const Candidate& candidate, std::size_t limit) const;
  bool may_replace(const Candidate& candidate, std::size_t limit) const;
  std::vector<const Candidate*> eligible_candidates(std::size_t limit, Time now) const;
  void add_entry(const Candidate& candidate, const Tick& tick);
  Evicted& evict(const Entry& entry, Time now);
  std::vector<const Entry*> unsorted_entries() const;

  // The key inside an entry has the workload's newest names. The map's key has those that were
  // known when the workload was admitted.
  ByKey<Entry> entries_;
  ByKey<Candidate> candidates_;
  bool has_room_for_candidates_ = true;
  double bar_ = kNoBar;  // The lowest candidate's score, if there is no room for more.
  // A series that is admitted again continues from its old totals. Otherwise Prometheus would see
  // its counters fall.
  ByKey<Evicted> evicted_;
  Entry other_;
  // When series expired in the last minute, and have not been replaced yet.
  std::deque<Time> expiries_;
  std::deque<Time> replacements_;  // When candidates replaced entries in the last minute.
  std::uint64_t last_id_ = 0;
};

}  // namespace llc
