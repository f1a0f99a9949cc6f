#pragma once

#include <functional>
#include <vector>

#include "incidents/incident.h"

namespace llc {

// The cause of an open incident is that of its last minute. An incident that has ended is reported
// as a whole, so it gets the cause and the suspects under which it lost most.
class Blames {
 public:
  // Call this whenever the cause has been judged. `lost` is the loss since the last call, and
  // `judged_loss` that of the time by which the cause was judged.
  void add(const Incident& incident, double lost, double judged_loss);

  void settle(Incident& ended) const;

  void forget_neighbours_if(const std::function<bool(const WorkloadPtr&)>& is_outdated);

  static void fields(auto& self, auto&& field) { field("all", self.all_); }

 private:
  struct Share {
    Incident judged;  // as it was when it last had this cause
    double lost = 0;

    static void fields(auto& self, auto&& field) {
      field("judged", self.judged);
      field("lost", self.lost);
    }
  };

  std::vector<Share> all_;  // The latest is the first.
};

}  // namespace llc
