#pragma once

#include <array>
#include <cstdint>

#include "model/cache_neighbours.h"

namespace llc {

// Correlates one victim's hit ratio on one cache with the misses of each neighbour there. It keeps
// running means and no history: one set for the victim's calm times, and one for its current drop.
class Evidence {
 public:
  Evidence(int cache_id, const CacheNeighbours& cache);

  // Adds a tick in which the victim was well.
  void add_calm(const CacheNeighbours& cache, double seconds);

  // Adds a tick of the drop, which began `age` seconds ago. The ratio may be good in some of them.
  void add_drop(const CacheNeighbours& cache, const CacheTally& victim, double usual_ratio,
                double seconds, double age);

  // Notes which cgroups are active in a tick in which the victim is down. Only they get a score, so
  // a job does not inherit the blame of the one before it just by starting.
  void note_present(const CacheNeighbours& cache);

  // Forgets the last drop, and keeps the calm times.
  void begin_drop();

  // Returns how much of the fall a neighbour explains, from 0 to 1. That is the square of their
  // correlation, when the calm times have `calm_weight` and the drop has the rest. It is 0 unless
  // the neighbour was much busier than usual in the victim's latest bad moments.
  double score(const CacheNeighbours& cache, std::size_t neighbour, double calm_weight) const;

  // By how many misses per second the neighbour exceeded its calm level in those moments.
  double rise(std::size_t neighbour) const;

  int cache_id() const { return cache_id_; }

  // The victim's recent misses per second on this cache, beyond those of its usual ratio.
  double extra_misses() const { return extra_misses_; }

 private:
  struct OfNeighbour {
    std::uint32_t serial = 0;
    UsualActivity calm;
    // These are means over the drop.
    float misses = 0;
    float squared_misses = 0;
    float misses_times_fall = 0;
    // These are means over the victim's latest bad moments.
    float bad_references = 0;
    float bad_misses = 0;
    float first_misses = 0;        // `bad_misses` as it was after the first minute of the drop
    std::uint64_t present_id = 0;  // See note_present().
  };
  // The fall is the victim's usual hit ratio minus its ratio in one tick.
  struct Drop {
    double seconds = 0;
    double weight = 0;
    double fall = 0;
    double squared_fall = 0;
    double sampling_variance = 0;
    double bad_weight = 0;
    double bad_cache_misses = 0;
  };

  void follow_replacements(const CacheNeighbours& cache);

  int cache_id_;
  double calm_seconds_;
  double extra_misses_ = 0;
  Drop drop_;
  std::array<OfNeighbour, CacheNeighbours::kCount> neighbours_{};
};

}  // namespace llc
