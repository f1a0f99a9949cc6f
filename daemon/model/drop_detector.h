#pragma once

#include <array>
#include <optional>

#include "model/ratio.h"

namespace llc {

// Learns a cgroup's usual hit ratio, and notices when the ratio falls below it. The usual ratio
// stops updating during a drop, so a drop that has a suspect stays one.
class DropDetector {
 public:
  // Adds a tick in which the cgroup made references. Returns true if a drop begins with it.
  bool add(Time now, const Sums& tick, const Counts& max_sample_errors);

  // A drop includes the good moments between two falls, and ends a while after the last fall.
  bool in_drop(Time now) const;

  // Tells whether the current drop is more than a blip.
  bool is_victim(Time now) const;

  // Tells whether the ratio was down in the tick that ended at `now`.
  bool fell_at(Time now) const { return last_fall_ == now; }

  // Notes that the drop has a suspect.
  void explain(Time now) { unexplained_since_ = now; }

  // Tells whether the drop has had no suspect for so long that the lower ratio is the usual one.
  // That comes sooner if the usual ratio was known only briefly, as in a program's start-up.
  bool outlasts_usual(Time now) const;

  // Tells whether the cgroup lately makes more than `factor` times its usual references.
  bool references_grew(double factor) const;

  double usual_ratio() const;
  double usual_seconds() const { return usual_.seconds; }
  double age(Time now) const { return to_seconds(now - began_); }
  const HitRatio& latest_fall() const { return latest_fall_; }

 private:
  std::optional<HitRatio> fallen_ratio(const Sums& tick, const Counts& max_sample_errors) const;

  Sums usual_;
  std::array<Sums, 3> recent_;  // Each decays more slowly than the one before.
  Time began_;
  Time unexplained_since_;
  std::optional<Time> last_fall_;
  double fallen_seconds_ = 0;
  HitRatio latest_fall_;
};

}  // namespace llc
