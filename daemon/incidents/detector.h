#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "incidents/incident.h"
#include "incidents/settings.h"
#include "model/usage.h"

namespace llc {

// Finds the workloads that have slowed down, and the cause. docs/incidents.md gives the method.
class Detector {
 public:
  explicit Detector(IncidentSettings settings);

  void reconfigure(IncidentSettings settings);

  // Intervals come in the order of time, and the time between two of them was not measured.
  // Returns the incidents that have ended with this one.
  std::vector<Incident> add(const Interval& interval);

  Findings findings() const;
};

}  // namespace llc
