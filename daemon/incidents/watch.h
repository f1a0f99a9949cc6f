#pragma once

#include <array>
#include <optional>

#include "incidents/crowd.h"
#include "incidents/incident.h"
#include "incidents/neighbours.h"
#include "incidents/prices.h"

namespace llc {

// Follows one workload, and opens and ends its incidents.
class Watch {
 public:
  Watch(WorkloadPtr workload, bool by_cycles)
      : workload_(std::move(workload)), prices_(by_cycles) {}

  // `own` is null if the workload was idle. Returns the incident that this step ends.
  std::optional<Incident> add(const Crowd& crowd, const Crowd::Member* own,
                              const IncidentSettings& settings);

  // Ends the open incident, if there is one, at the last moment at which the victim suffered.
  std::optional<Incident> end_incident();

  // Returns false if the workload itself is gone.
  bool revise(const std::function<WorkloadPtr(const WorkloadPtr&)>& revised);

  void report(Findings& findings) const;

  double last_seen() const { return last_seen_; }

 private:
  struct Open {
    Incident incident;
    Excess so_far;
    Excess until_pause;  // up to the last moment at which the victim suffered
    double counted_cycles = 0;
    double pause = 0;  // the seconds since then in which it was well
    double patience = 0;
    double explained_at = 0;
    double explained_balance = 0;
    std::vector<Suspect> last_suspects;
  };
  struct Suffering {
    double weight = 0;
    Sums actual;
    Counts usual;
    Excess excess;
    double familiarity = 0;
  };

  void note_step(const Crowd& crowd, const Crowd::Member& own);
  Neighbours::Harm harm() const;
  void open(const Prices::Stretch& slow, double now);
  bool go_on(const Crowd& crowd);
  void explain(double now);

  WorkloadPtr workload_;
  Prices prices_;
  Neighbours neighbours_;
  std::array<float, 32> usual_caches_{};
  Suffering suffering_;
  std::optional<Open> open_;
  double last_seen_ = 0;
  double last_end_ = -1e9;
  double lost_cycles_ = 0;
};

}  // namespace llc
