#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "model/figures.h"
#include "model/series_table.h"

namespace llc {

// Which cgroup used which last-level cache in the last minute.
class CacheUse {
 public:
  // A cache with an unreliable CPU sits the tick out, since its shares would be wrong.
  void open_tick(const Tick& tick);
  void charge(const CpuTick& cpu, std::uint64_t entry_id, const Sums& sums);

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
};

}  // namespace llc
