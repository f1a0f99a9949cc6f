#pragma once

#include <functional>
#include <limits>
#include <optional>

#include "incidents/crowd.h"
#include "incidents/evidence.h"
#include "incidents/incident.h"
#include "incidents/prices.h"

namespace llc {

// Follows one workload, and opens and ends its incidents.
class Watch {
 public:
  // No incident stays open for longer than this without a sign that the victim suffers.
  static constexpr double kMaxPauseSeconds = 120;

  explicit Watch(const Usage& first) : workload_(first.workload), prices_(first.has_cycles) {}

  // `own` is null if the workload was idle. Returns the incident that this step ends.
  std::optional<Incident> add(const Crowd& crowd, const Crowd::Member* own,
                              const IncidentSettings& settings);

  // Nothing has been measured since the last step. Returns the incident that this ends.
  std::optional<Incident> skip_to(double now);

  // Ends the open incident, if there is one, at the last moment at which the victim suffered.
  std::optional<Incident> end_incident();

  void forget_neighbours_if(const std::function<bool(const WorkloadPtr&)>& is_outdated);
  void report(Findings& findings) const;

  const WorkloadPtr& workload() const { return workload_; }
  bool is_worth_keeping(double now) const;

 private:
  struct Open {
    Incident incident;
    Excess excess;  // since the start
    double counted_cycles = 0;
    double pause = 0;     // the seconds for which the victim has been well
    double patience = 0;  // the pause that ends the incident
    double apart = 0;     // the seconds for which it has suffered while its suspects were quiet
    double last_suspected = 0;
  };

  std::optional<Incident> start_anew(bool by_cycles);
  void open(const Prices::Stretch& slow, double now);
  std::optional<Incident> go_on(const Crowd& crowd);
  void note_suffering(double now);
  std::optional<Prices::Now> cost_now() const;

  WorkloadPtr workload_;
  Prices prices_;
  Evidence evidence_;
  std::optional<Open> open_;
  bool is_current_ = false;  // The latest step was measured.
  bool is_hidden_ = false;   // In the latest step it ran on a CPU that was not counting.
  double last_step_ = 0;
  double last_active_ = 0;
  double last_end_ = -std::numeric_limits<double>::infinity();  // of an incident
  double lost_cycles_ = 0;
};

// A workload may take 4 KiB. The rest is for its place in the map, and an open incident's two
// lists.
static_assert(sizeof(Watch) <= 4096 - 280);

}  // namespace llc
