#pragma once

namespace llc {

// The `incidents` section of the configuration. Its key `ignore` sets Workload::ignored.
struct IncidentSettings {
  double min_cost = 0.05;  // the share of its CPU time that a workload must lose
  double min_cpu = 0.02;   // the share of one CPU that a workload must use

  bool operator==(const IncidentSettings&) const = default;
};

}  // namespace llc
