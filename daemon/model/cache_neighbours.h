#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "base/duration.h"
#include "model/tick.h"

namespace llc {

// What one cgroup did on one cache in one tick.
struct CacheTally {
  float references = 0;
  float misses = 0;
  float variance = 0;    // of the misses, from sampling
  float prefetched = 0;  // Each L2 prefetch miss counts against it as a reference and as a miss.
};

// A cgroup that has a series. The id 0 stands for all the others, which cannot be named.
struct CacheUser {
  std::uint64_t id = 0;
  std::optional<std::size_t> family;  // See family_of().
  Time first_seen;

  bool is_related_to(const CacheUser& other) const { return family && family == other.family; }
};

// Gives the same number to workloads that differ only in an id, such as two runs of one job. A
// workload that is known only by an id has no family, because the next id may be anything else.
std::optional<std::size_t> family_of(const Workload& workload);

// The running means of a neighbour's references and misses per second.
struct UsualActivity {
  float references = 0;
  float misses = 0;
  float squared_misses = 0;

  // Moves the means towards `rates`, which get this share of the weight.
  void add(const Counts& rates, double share);
};

// How far back the usual behaviour of a cgroup is remembered.
constexpr double kUsualSeconds = 1800;

// Follows the cgroups that miss most on one cache. Only they can become suspects, which keeps the
// search linear in the number of cgroups.
class CacheNeighbours {
 public:
  static constexpr std::size_t kCount = 16;

  // When a job ends and another takes its place, the second continues the first one's entry. A
  // chain of short jobs is therefore judged as one neighbour.
  struct Neighbour {
    CacheUser user;
    std::uint32_t serial = 0;  // It changes when the entry is given to an unrelated cgroup.
    Counts rates;              // per second, in the last tick
    UsualActivity usual;
    double recent_misses = 0;
    bool in_series = false;  // It has followed a job of its own family, so more will come.
    Time active_since;
    Time last_active;
  };

  // `users` are in ascending order of id, and `tallies` has one element for each of them.
  void add(const Tick& tick, std::span<const CacheUser> users, std::span<const CacheTally> tallies);

  const std::array<Neighbour, kCount>& all() const { return neighbours_; }
  double total_misses() const { return total_misses_; }  // per second, in the last tick
  double seconds() const { return seconds_; }            // that the usual activity covers

 private:
  void admit(const CacheUser& user, const Counts& rates, Time now);
  Neighbour* predecessor_of(const CacheUser& user, Time now);

  std::array<Neighbour, kCount> neighbours_{};
  double total_misses_ = 0;
  double seconds_ = 0;
};

}  // namespace llc
