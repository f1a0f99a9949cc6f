#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "incidents/incident.h"

namespace llc {

// The cause of an open incident is that of its last minute. An incident that has ended is reported
// as a whole, so it is put down to the suspect or the other cause that accounts for most of it.
class Blames {
 public:
  // Call this whenever the cause has been judged. `lost` is the loss since the last call, and
  // `judged_loss` that of the time by which the cause was judged.
  void add(const Incident& incident, double lost, double judged_loss);

  void settle(Incident& ended) const;

  void forget_neighbours_if(const std::function<bool(const WorkloadPtr&)>& is_outdated);

  static void fields(auto& self, auto&& field) { field("all", self.all_); }

 private:
  struct Blame {
    Cause cause = Cause::unknown;
    std::optional<Suspect> suspect;
    double lost = 0;

    bool is_like(const Blame& other) const;

    static void fields(auto& self, auto&& field) {
      field("cause", self.cause);
      field("suspect", self.suspect);
      field("lost", self.lost);
    }
  };

  void add(Blame blame, double judged_loss);

  std::vector<Blame> all_;  // The latest is the first.
};

}  // namespace llc
