#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "model/figures.h"
#include "model/series_table.h"

namespace llc {

// Which cgroup used which last-level cache in the last minute.
class CacheUse {
 public:
  // A cache with an unreliable CPU is left out of the tick, since its shares would be wrong.
  void open_tick(const Tick& tick, std::optional<std::size_t> l2_prefetch_event);

  // An L2 prefetch miss takes a line of the cache too, so it counts as a reference and as a miss.
  void charge(const CpuTick& cpu, std::uint64_t entry_id, const Sums& sums,
              std::span<const Tally> tallies);

  // On each cache the busiest `limit` cgroups, those that use no cache more, and `other`.
  std::vector<CacheFigures> figures(std::span<const SeriesTable::Entry* const> cgroups,
                                    std::size_t limit) const;

 private:
  struct Cache {
    double seconds = 0;
    bool open = false;
    std::unordered_map<std::uint64_t, Counts> by_entry;
  };
  using Caches = std::map<int, Cache>;
  struct Slice {
    Time start;
    Time end;
    Caches caches;
  };

  Caches add_up_slices() const;

  std::deque<Slice> slices_;
  std::optional<std::size_t> l2_prefetch_event_;
};

}  // namespace llc
