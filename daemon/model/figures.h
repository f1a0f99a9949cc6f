#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/duration.h"
#include "model/ratio.h"
#include "model/trend.h"
#include "model/workload.h"

namespace llc {

struct Rates {
  double references = 0;  // per second
  double misses = 0;
};

struct WindowFigures {
  std::optional<Rates> rates;  // empty if none of the window was measured
  std::optional<HitRatio> ratio;
};

// The host, a cgroup or a process.
struct SeriesFigures {
  std::string pid;   // of a process
  std::string comm;  // printable()
  WorkloadPtr workload;
  std::vector<double> totals;  // by event
  std::vector<WindowFigures> windows;
  Trend::Points trend;
};

struct EventHealth {
  bool measured = false;  // ever; until then its totals mean nothing
  std::optional<double> running_ratio;
  double samples = 0;
  double throttles = 0;
  double table_full = 0;
  double period_change = 0;
  double unreliable = 0;
};

struct CacheFigures {
  WorkloadPtr workload;
  int cache_id = 0;
  Rates rates;
};

// What the model knows after a tick.
struct Figures {
  std::vector<Duration> windows;
  Duration trend_step{};
  bool counting = false;  // references and misses, on at least one CPU in the last tick
  std::vector<EventHealth> events;
  std::map<int, Counts> cpus;
  SeriesFigures host;
  std::vector<SeriesFigures> cgroups;  // the busiest first, `other` last
  std::vector<SeriesFigures> processes;
  std::vector<CacheFigures> caches;
  std::vector<WorkloadPtr> workloads;  // of those series, and of those that went lately
};

}  // namespace llc
