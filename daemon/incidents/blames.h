#pragma once

#include <functional>
#include <span>
#include <vector>

#include "incidents/incident.h"
#include "incidents/work.h"

namespace llc {

// The cause of an open incident is that of its last minute. An incident that has ended is reported
// as a whole, so it is put down to the suspect or the other cause that accounts for most of it.
class Blames {
 public:
  // Call this whenever the cause has been judged. `step` is what the victim has suffered since the
  // last call. `clear_seconds` is its length, or 0 if a neighbour that is no suspect may have done
  // it. `judged_loss` is the loss of the time by which the cause was judged.
  void add(const Incident& incident, const Excess& step, double clear_seconds, double judged_loss);

  // These have run on while the victim recovered, so their fellow suspects take their place.
  void acquit(Incident& incident, std::span<const Suspect> harmless);

  void settle(Incident& ended) const;

  void forget_neighbours_if(const std::function<bool(const WorkloadPtr&)>& is_outdated);

  static void fields(auto& self, auto&& field) { field("periods", self.periods_); }

 private:
  // All the time for which the incident had one cause and one list of suspects.
  struct Period {
    Cause cause = Cause::unknown;
    std::vector<Suspect> suspects;
    double lost = 0;
    Excess clear_excess;  // of its clear seconds alone
    double clear_seconds = 0;

    double price_rise() const;
    bool blames_as(const Period& other) const;
    bool has_suspect(const Suspect& suspect) const;

    static void fields(auto& self, auto&& field) {
      field("cause", self.cause);
      field("suspects", self.suspects);
      field("lost", self.lost);
      field("clear_excess", self.clear_excess);
      field("clear_seconds", self.clear_seconds);
    }
  };

  const Period* without_first_suspect(const Period& period) const;
  double share_due_to(const Period& blamed, const Period& period) const;
  double loss_due_to(const Period& blamed) const;

  std::vector<Period> periods_;  // The latest is the first.
};

}  // namespace llc
