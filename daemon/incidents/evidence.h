#pragma once

#include <functional>

#include "incidents/neighbours.h"
#include "incidents/prices.h"
#include "incidents/usual_caches.h"
#include "incidents/waits.h"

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
  double recent_loss() const { return recent_.excess.lost; }

  // Sets the cause, the suspects and what the cache did.
  void explain(Incident& incident, const Waits& waits);

  // Makes this the evidence of a new pod, which starts from its owner's baseline.
  void hand_to(const Workload& pod);

  // The workload has been getting clearly less CPU time than usual.
  bool gets_less_cpu() const;
  std::vector<Sharer> sharers(bool suffers) const { return neighbours_.sharers(suffers); }

  bool has_active_suspect() const { return neighbours_.has_active_suspect(); }
  bool has_unlisted_rival(std::span<const Suspect> suspects) const {
    return neighbours_.has_unlisted_rival(suspects);
  }
  std::vector<Suspect> outlasting(std::span<const Suspect> suspects, double well_seconds) const {
    return neighbours_.outlasting(suspects, well_seconds);
  }

  void forget_neighbours_if(const std::function<bool(const WorkloadPtr&)>& is_outdated) {
    neighbours_.forget_if(is_outdated);
  }

  void resume() { neighbours_.resume(); }
  static void fields(auto& self, auto&& field) {
    field("neighbours", self.neighbours_);
    field("usual_caches", self.usual_caches_);
    field("recent", self.recent_);
    field("usual_cpus", self.usual_cpus_);
    field("borrowed_seconds", self.borrowed_seconds_);
  }

 private:
  // These are sums over the steps of the slowdown, in which the older ones weigh less.
  struct Recent {
    float seconds = 0;
    float blind_seconds = 0;  // in which a neighbour was not measured
    float cpu_seconds = 0;
    Estimate references;
    Estimate misses;
    Counts usual;
    Excess excess;
    float lost_cycles = 0;
    float weighted_extra_misses = 0;  // per second, times the step's loss
    double lost_at_home = 0;          // the part of Excess::lost that was on the usual caches

    static void fields(auto& self, auto&& field) {
      field("seconds", self.seconds);
      field("blind_seconds", self.blind_seconds);
      field("cpu_seconds", self.cpu_seconds);
      field("references", self.references.count);
      field("references_variance", self.references.variance);
      field("misses", self.misses.count);
      field("misses_variance", self.misses.variance);
      field("usual_references", self.usual.references);
      field("usual_misses", self.usual.misses);
      field("excess", self.excess);
      field("lost_cycles", self.lost_cycles);
      field("weighted_extra_misses", self.weighted_extra_misses);
      field("lost_at_home", self.lost_at_home);
    }
  };

  Harm harm() const;

  Neighbours neighbours_;
  UsualCaches usual_caches_;
  Recent recent_;
  float usual_cpus_ = 0;
  // A new pod must be well for this much longer before its own calm times are known.
  float borrowed_seconds_ = 0;
};

}  // namespace llc
