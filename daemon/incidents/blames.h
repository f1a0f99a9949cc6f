#pragma once

#include <functional>
#include <vector>

#include "incidents/incident.h"
#include "incidents/work.h"

namespace llc {

// The cause of an open incident is that of its last minute. An incident that has ended is reported
// as a whole, so it is put down to the suspect or the other cause that accounts for most of it.
class Blames {
 public:
  // Call this whenever the cause has been judged. `step` and `seconds` are what the victim has
  // suffered since the last call. `judged_loss` is the loss of the time by which it was judged.
  void add(const Incident& incident, const Excess& step, double seconds, double judged_loss);

  void settle(Incident& ended) const;

  void forget_neighbours_if(const std::function<bool(const WorkloadPtr&)>& is_outdated);

  static void fields(auto& self, auto&& field) { field("periods", self.periods_); }

 private:
  // All the time for which the incident had one cause and one list of suspects.
  struct Period {
    Cause cause = Cause::unknown;
    std::vector<Suspect> suspects;
    double earlier_loss = 0;  // what was lost before the first suspect, or the cause, was known
    Excess excess;
    double seconds = 0;

    double lost() const { return earlier_loss + excess.lost; }
    double price_rise() const;
    bool blames_as(const Period& other) const;
    bool has_suspect(const Suspect& suspect) const;

    static void fields(auto& self, auto&& field) {
      field("cause", self.cause);
      field("suspects", self.suspects);
      field("earlier_loss", self.earlier_loss);
      field("excess", self.excess);
      field("seconds", self.seconds);
    }
  };

  const Period* without_first_suspect(const Period& period) const;
  double loss_due_to(const Period& blamed) const;

  std::vector<Period> periods_;  // The latest is the first.
};

}  // namespace llc
