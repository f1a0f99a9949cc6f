#pragma once

#include <memory>
#include <optional>

#include "config/config.h"
#include "export/shared_model.h"
#include "export/snapshot.h"
#include "kernel/collector.h"
#include "kernel/uncore_reader.h"
#include "resctrl/manager.h"
#include "workloads/resolver.h"

namespace llc {

// Everything that measures, joined up: ticks go in, snapshots come out. What cannot start shows in
// the snapshot, with its cause.
class Monitor {
 public:
  // Without `assign`, no resctrl groups are managed.
  Monitor(const Config& config, const Plan& plan, const OpenGroup& open_group,
          ResctrlManager::Assign assign, EventLoop& loop);

  void reconfigure(const Config& config);

  // At least every kMaxTick.
  void tick();

  Snapshot snapshot();

 private:
  ModelSettings model_settings() const;
  void add_figures(Snapshot& snapshot) const;
  void add_resctrl(Snapshot& snapshot);

  Config config_;
  std::string cpu_model_;
  Result<std::unique_ptr<Collector>> collector_;
  Topology idle_topology_;  // where there is no collector to follow it
  WorkloadResolver resolver_;
  std::optional<SharedModel> shared_;                // where there is a collector
  std::optional<std::vector<Error>> tick_problems_;  // of the last tick, once there is one
  UncoreReader uncore_;
  ResctrlReader resctrl_;
  std::optional<ResctrlManager> manager_;
  Time now_;
  Time managed_;
  Time look_for_resctrl_;
};

}  // namespace llc
