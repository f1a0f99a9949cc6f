#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "model/cache_neighbours.h"
#include "model/drop_detector.h"
#include "model/evidence.h"
#include "model/figures.h"
#include "model/series_table.h"

namespace llc {

// Finds the cgroups whose hit ratio has fallen, and the neighbours whose misses explain the fall.
// Each victim is compared with a fixed number of neighbours on a fixed number of caches.
// In each tick, the caller uses open_tick(), then charge() for each task, and then close_tick().
class SuspectSearch {
 public:
  // `entries` are all the cgroups' series. `owners` has the entry of each of tick.cgroups.
  void open_tick(const Tick& tick, std::vector<const SeriesTable::Entry*> entries,
                 std::span<SeriesTable::Entry* const> owners,
                 std::optional<std::size_t> l2_prefetch_event);
  void charge(const Task& task, const CpuTick& cpu, const Sums& sums,
              std::span<const Tally> tallies);
  void close_tick(const Tick& tick, const Gaps& gaps);

  // Returns at most 50 victims, with the deepest fall first.
  std::vector<Victim> victims() const;

 private:
  struct Cgroup {
    WorkloadPtr workload;
    Sums tick;
    DropDetector detector;
    std::vector<Evidence> evidence;  // It is empty until the first drop.
  };
  struct Cache {
    std::vector<CacheTally> tallies;  // of the open tick, in the order of `users_`
    CacheNeighbours neighbours;
  };

  void match_entries(std::vector<const SeriesTable::Entry*> entries);
  std::optional<std::size_t> position_of(std::uint64_t id) const;
  void judge(std::size_t position, const Counts& max_sample_errors);
  void watch_worst_cache(std::size_t position);
  std::vector<Suspect> suspects_of(std::size_t position) const;

  // These two have an element for each series, in ascending order of id.
  std::vector<CacheUser> users_;
  std::vector<Cgroup> cgroups_;
  std::map<int, Cache> caches_;

  Time now_;
  bool reliable_ = false;  // A tick is left out unless all its CPUs counted.
  std::optional<std::size_t> l2_prefetch_event_;
  std::vector<std::size_t> positions_;  // in `users_`, for each of tick.cgroups
  std::vector<Cache*> cache_of_cpu_;
};

}  // namespace llc
