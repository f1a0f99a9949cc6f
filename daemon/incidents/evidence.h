#pragma once

#include <functional>

#include "incidents/neighbours.h"
#include "incidents/prices.h"
#include "incidents/usual_caches.h"

namespace llc {

// Gathers what happened around one workload as it slowed down, and tells the cause.
class Evidence {
 public:
  // Adds the step that `prices` has just taken. `in_pause` is true between two bouts of an
  // incident.
  void add(const Crowd& crowd, const Crowd::Member& own, const Prices& prices, bool in_pause);

  // The workload is well, so what follows belongs to another slowdown.
  void forget_harm();
  void note_opening() { neighbours_.note_opening(harm()); }
  void note_worsening() { neighbours_.note_worsening(); }

  // The cost in about the last minute of the slowdown.
  double cost() const { return recent_.excess.cost(); }

  // Sets the cause, the suspects and what the cache did.
  void explain(Incident& incident);

  bool has_active_suspect() const { return neighbours_.has_active_suspect(); }

  void forget_neighbours_if(const std::function<bool(const WorkloadPtr&)>& is_outdated) {
    neighbours_.forget_if(is_outdated);
  }

 private:
  // These are sums over the steps of the slowdown, in which the older ones weigh less.
  struct Recent {
    float seconds = 0;
    float blind_seconds = 0;  // in which a neighbour was not measured
    Estimate references;
    Estimate misses;
    Counts usual;
    Excess excess;
    float lost_cycles = 0;
    float weighted_extra_misses = 0;  // per second, times the step's loss
    double lost_at_home = 0;          // the part of Excess::lost that was on the usual caches
  };

  Harm harm() const;

  Neighbours neighbours_;
  UsualCaches usual_caches_;
  Recent recent_;
};

}  // namespace llc
