#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "incidents/crowd.h"
#include "incidents/incident.h"

namespace llc {

// How much of a workload's work ran on one cache.
struct CacheShare {
  std::optional<int> cache_id;
  double share = 0;
};

// What one workload's heaviest neighbours did while it was well, and while it suffered. A
// neighbour's activity counts by the share of the workload's work that ran on the same cache.
class Neighbours {
 public:
  // What the victim went through in its latest bad moments, per second.
  struct Harm {
    double cost = 0;
    double misses = 0;
    double extra_misses = 0;
    double lost_cycles = 0;  // 0 without cycles
  };

  // Call this for each step in which the workload ran, and then one of the next two, or neither.
  void follow(const Crowd& crowd, std::uint64_t own_id, std::span<const CacheShare> caches);
  void note_well(double seconds);
  // `share` is the weight of this step among the bad moments.
  void note_suffering(double share);

  // Remembers who was there when the incident opened. A later arrival did not begin it.
  void note_opening(const Harm& harm);

  std::vector<Suspect> suspects(const Harm& harm) const;
  std::vector<TopMisser> top_missers() const;

  // By how many misses a second all of them together exceed what the workload has tolerated.
  double rise() const;

  void revise(const std::function<WorkloadPtr(const WorkloadPtr&)>& revised);

 private:
  struct Activity {  // per second
    float references = 0;
    float misses = 0;
  };
  struct Neighbour {
    WorkloadPtr workload;
    std::uint64_t id = 0;
    std::optional<int> cache_id;
    Activity latest;
    Activity calm;       // in the victim's latest calm seconds
    Activity tolerated;  // the peak of `calm`
    Activity bad;        // in the victim's latest bad moments
    float bad_squared_misses = 0;
    float first_rise = 0;  // rise() per unit of cost, when the incident opened
    float run_seconds = 0;
    float silent_seconds = 0;

    double rise() const { return std::max(bad.misses - tolerated.misses, 0.0F); }
    double weight() const { return std::max({tolerated.misses, bad.misses, latest.misses}); }
  };

  void admit(const Usage& row, double misses, std::uint64_t own_id);
  void take_over(Neighbour& newcomer);
  double score(const Neighbour& neighbour, const Harm& harm) const;

  std::array<Neighbour, Crowd::kHeaviest> neighbours_{};
  double latest_misses_ = 0;  // of everyone in the workload's caches, per second
  double bad_misses_ = 0;
  double calm_seconds_ = 0;
  double calm_mean_ = 0;
  double calm_variance_ = 0;
};

}  // namespace llc
