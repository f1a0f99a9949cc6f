#pragma once

#include <functional>
#include <limits>
#include <optional>

#include "incidents/blames.h"
#include "incidents/crowd.h"
#include "incidents/evidence.h"
#include "incidents/incident.h"
#include "incidents/prices.h"
#include "incidents/recent_misses.h"

namespace llc {

// Follows one workload, and opens and ends its incidents.
class Watch {
 public:
  // No incident stays open for longer than this without a sign that the victim suffers.
  static constexpr double kMaxPauseSeconds = 120;

  Watch() = default;
  explicit Watch(const Usage& first) : workload_(first.workload), prices_(first.has_cycles) {}

  // `own` is null if the workload was idle. Returns the incident that this step ends.
  std::optional<Incident> add(const Crowd& crowd, const Crowd::Member* own,
                              const IncidentSettings& settings);

  // Nothing has been measured since the last step. Returns the incident that this ends.
  std::optional<Incident> skip_to(double now);

  bool needs_baseline() const { return !prices_.has_learned() && !has_accepted_; }

  // Takes the calm times of an earlier pod of the same owner.
  void inherit(const Watch& earlier);

  // Call these after each step while is_open().
  void plot_suspect(const RecentMisses& recent);
  void note_cpu_times(const std::optional<CpuTimes>& totals);
  // Returns the open incident once, as soon as its cause has been judged.
  std::optional<Incident> take_news();

  // Ends the open incident, if there is one, at the last moment at which the victim suffered.
  std::optional<Incident> end_incident();

  void forget_neighbours_if(const std::function<bool(const WorkloadPtr&)>& is_outdated);
  void report(Findings& findings) const;

  const WorkloadPtr& workload() const { return workload_; }
  const Prices& prices() const { return prices_; }
  bool is_open() const { return open_.has_value(); }
  double last_active() const { return last_active_; }
  bool is_worth_keeping(double now) const;

  // Call this after the fields have been read from a file.
  void resume(double seconds_away);
  static void fields(auto& self, auto&& field) {
    field("workload", self.workload_);
    field("prices", self.prices_);
    field("evidence", self.evidence_);
    field("open", self.open_);
    field("last_step", self.last_step_);
    field("last_active", self.last_active_);
    field("last_end", self.last_end_);
  }

 private:
  struct Open {
    Incident incident;
    Excess excess;  // since the start
    double counted_cycles = 0;
    float pause = 0;     // the seconds for which the victim has been well
    float patience = 0;  // the pause that ends the incident
    float apart = 0;     // the seconds for which it has suffered while its suspects were quiet
    bool is_news = true;
    double last_suspected = 0;
    Blames blames;
    Waits waits;
    Plot plot;
    WorkloadPtr plotted_suspect;
    double suspect_plotted_until = 0;

    static void fields(auto& self, auto&& field) {
      field("incident", self.incident);
      field("excess", self.excess);
      field("counted_cycles", self.counted_cycles);
      field("pause", self.pause);
      field("patience", self.patience);
      field("apart", self.apart);
      field("last_suspected", self.last_suspected);
      field("blames", self.blames);
      field("waits", self.waits);
      field("plot", self.plot);
      field("suspect_plotted_until", self.suspect_plotted_until);
      field("is_news", self.is_news);
    }
  };

  std::optional<Incident> start_anew(bool by_cycles);
  void open(const Prices::Stretch& slow, double now);
  std::optional<Incident> go_on(const Crowd& crowd);
  void note_suffering(double now, double seconds);
  bool awaits_cpu_times() const;
  void judge_cause(const Excess& step, double seconds);
  std::optional<Prices::Now> cost_now() const;
  Incident open_incident() const;
  Usual usual() const;

  WorkloadPtr workload_;
  Prices prices_;
  Evidence evidence_;
  std::optional<Open> open_;
  bool is_current_ = false;    // The latest step was measured.
  bool is_hidden_ = false;     // In the latest step it ran on a CPU that was not counting.
  bool has_accepted_ = false;  // A slowdown has become usual, so no other pod's speed applies.
  double last_step_ = 0;
  double last_active_ = 0;
  double last_end_ = std::numeric_limits<double>::lowest();  // of an incident
  // It is not stored. After a crash it would step back, and Prometheus would count all of it again.
  double lost_cycles_ = 0;
};

// A workload may take 4 KiB with its place in the map. An open incident's lists and plot come on
// top.
static_assert(sizeof(Watch) <= 4096 - 32);

}  // namespace llc
