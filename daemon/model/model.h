#pragma once

#include <map>
#include <span>
#include <vector>

#include "model/cache_use.h"
#include "model/figures.h"
#include "model/series_table.h"
#include "model/settings.h"
#include "model/tick.h"

namespace llc {

// Turns ticks into counters, windows and ratios.
class Model {
 public:
  Model(ModelSettings settings, std::size_t events, Time start);

  // No count is lost.
  void reconfigure(ModelSettings settings) { settings_ = std::move(settings); }

  // `workloads` are the owners of tick.cgroups.
  void add(const Tick& tick, std::span<const WorkloadPtr> workloads);

  Figures figures() const;

  std::vector<WorkloadPtr> busiest_cgroups() const;

  // How many workloads it remembers in any way.
  std::size_t size() const { return cgroups_.size() + processes_.size(); }

 private:
  void add_counters(const Tick& tick);
  void add_tasks(const Tick& tick, std::span<const WorkloadPtr> workloads);
  std::vector<WorkloadPtr> workloads() const;

  ModelSettings settings_;
  bool counting_ = false;
  std::vector<EventHealth> health_;
  std::map<int, Counts> cpus_;
  Series host_;
  SeriesTable cgroups_;
  SeriesTable processes_;
  CacheUse cache_use_;
};

}  // namespace llc
