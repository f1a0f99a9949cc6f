#pragma once

#include <optional>
#include <vector>

#include "incidents/incident.h"
#include "incidents/settings.h"
#include "recording/reader.h"

namespace llc {

struct WorkloadTotals {
  WorkloadPtr workload;      // with its latest labels
  bool was_counted = false;  // in some interval
  bool has_gaps = false;     // In some interval it was not.
  double references = 0;
  double misses = 0;
  double variance = 0;  // of the difference between those two
  // These two are of the intervals in which both were counted.
  double instructions = 0;
  double cycles = 0;

  // Sampling and multiplexing can put the misses a little above the references.
  double excess_misses() const { return misses - 1.1 * references; }

  std::optional<double> hit_ratio() const {
    return excess_misses() > 0 ? std::nullopt : llc::hit_ratio(references, misses);
  }

  std::optional<double> instructions_per_cycle() const {
    return cycles > 0 ? std::optional(instructions / cycles) : std::nullopt;
  }
};

struct Replay {
  RecordingTraits traits;
  std::optional<double> start;  // Empty if the recording has no interval.
  std::optional<double> end;
  double seconds = 0;                     // that were measured
  std::vector<Incident> incidents;        // the earliest first
  std::vector<WorkloadTotals> workloads;  // those with the most misses first
  bool has_judged = false;                // Some workload was known well enough to be judged.
};

// Judges a recording as the daemon would have.
Result<Replay> replay(Lines& lines, const ReadOptions& options, const IncidentSettings& settings);

}  // namespace llc
