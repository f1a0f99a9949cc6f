#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "incidents/crowd.h"
#include "incidents/incident.h"
#include "incidents/usual_caches.h"

namespace llc {

// What a victim has gone through lately. The misses and cycles are per second.
struct Harm {
  double cost = 0;
  double misses = 0;
  double extra_misses = 0;
  double lost_cycles = 0;  // 0 without cycles
  // In this, each step weighs as much as it lost, as it does in a neighbour's rise.
  double weighted_extra_misses = 0;

  // Tells whether that many more, or slower, misses could have cost as much.
  bool may_come_from(double more_misses) const;
};

// What one workload's heaviest neighbours did while it was well, and while it suffered. A
// neighbour's activity counts by the share of the workload's work that ran on the same cache.
class Neighbours {
 public:
  // Call this for each step in which the workload ran, before the notes on that step. `caches` are
  // in the order of their ids.
  void follow(const Crowd& crowd, const Crowd::Member& own, std::span<const CacheShare> caches);

  // The workload is unharmed, so it tolerates whatever its neighbours are doing.
  void note_unharmed(double seconds);

  // Adds a step of a slowdown, and leaves the earlier ones `keep` of their weight. A step weighs as
  // much as it lost. That may be negative, so that noise cancels out.
  void note_loss(double lost, double keep);
  void forget_losses();

  // Remembers who was there when the incident opened.
  void note_opening(const Harm& harm);

  // The cost has just jumped, so those that have just risen came in time too.
  void note_worsening();

  void note_suspects(std::span<const Suspect> suspects);

  std::vector<Suspect> suspects(const Harm& harm) const;
  std::vector<TopMisser> top_missers() const;
  // While the workload suffers, a neighbour that is pausing shows what it does in its bouts.
  std::vector<Sharer> sharers(bool suffers) const;

  // Tells whether a suspect is busier in this step than the workload has ever tolerated.
  bool has_active_suspect() const;

  // Tells whether a neighbour that is no suspect has now risen by more than the first suspect has.
  bool has_unlisted_rival(std::span<const Suspect> suspects) const;

  // The workload recovered `well_seconds` ago. If one of these stopped just then, returns the other
  // jobs among them that have run on as before.
  std::vector<Suspect> outlasting(std::span<const Suspect> suspects, double well_seconds) const;

  // By how many misses a second all of them together have exceeded what it tolerates.
  double rise() const;

  void forget_if(const std::function<bool(const WorkloadPtr&)>& is_outdated);

  // Call this after the fields have been read from a file.
  void resume();
  static void fields(auto& self, auto&& field) {
    field("neighbours", self.neighbours_);
    field("lost", self.lost_);
    field("first_cost", self.first_cost_);
    field("calm_load", self.load_.calm);
    field("peak_load", self.load_.peak);
    field("bad_load", self.load_.bad);
    field("all_bad", self.all_bad_);
    field("all_calm", self.all_calm_);
    field("all_calm_variance", self.all_calm_variance_);
    field("calm_seconds", self.calm_seconds_);
  }

 private:
  struct Activity {  // per second
    float references = 0;
    float misses = 0;

    static void fields(auto& self, auto&& field) {
      field("references", self.references);
      field("misses", self.misses);
    }
  };
  struct Neighbour {
    WorkloadPtr workload;
    std::uint64_t id = 0;
    std::optional<int> cache_id;
    Activity latest;
    Activity calm;       // in the workload's latest unharmed seconds
    Activity tolerated;  // the peak of `calm`
    Activity bad;        // the sum over the steps of the slowdown, each times its loss
    float bad_squared_misses = 0;
    float first_misses = 0;  // when the incident opened
    float run_seconds = 0;   // of its latest run without a pause
    float silent_seconds = 0;
    float probation_seconds = 0;  // for which it must yet run harmlessly to gain an alibi
    bool in_first_run = false;
    bool is_suspect = false;

    static void fields(auto& self, auto&& field) {
      field("workload", self.workload);
      field("cache_id", self.cache_id);
      field("latest", self.latest);
      field("calm", self.calm);
      field("tolerated", self.tolerated);
      field("bad", self.bad);
      field("bad_squared_misses", self.bad_squared_misses);
      field("first_misses", self.first_misses);
      field("run_seconds", self.run_seconds);
      field("silent_seconds", self.silent_seconds);
      field("probation_seconds", self.probation_seconds);
      field("in_first_run", self.in_first_run);
      field("is_suspect", self.is_suspect);
    }
  };

  void measure(Neighbour& neighbour, const Crowd& crowd, std::span<const CacheShare> caches);
  Neighbour& lightest();
  Neighbour* place_for(const Workload& newcomer, double misses);
  void hand_over(Neighbour& old);
  double importance(const Neighbour& neighbour) const;
  double bad_misses(const Neighbour& neighbour) const;
  double rise(const Neighbour& neighbour) const;
  bool is_big_enough(const Neighbour& neighbour, const Harm& harm) const;
  bool came_in_time(const Neighbour& neighbour, const Harm& harm) const;
  double score(const Neighbour& neighbour) const;

  std::array<Neighbour, Crowd::kHeaviest> neighbours_{};
  double lost_ = 0;
  float first_cost_ = 0;

  // The workload's own instructions per second, or else its references, kept like a neighbour's.
  struct Load {
    float latest = 0;
    float calm = 0;
    float peak = 0;
    float bad = 0;
  } load_;

  // These are of the misses of everyone in the workload's caches, per second.
  float all_latest_ = 0;
  double all_bad_ = 0;
  double all_calm_ = 0;
  double all_calm_variance_ = 0;
  double calm_seconds_ = 0;
};

}  // namespace llc
