#pragma once

#include <fstream>
#include <memory>
#include <optional>

#include "base/event_loop.h"
#include "kernel/bpf_object.h"
#include "kernel/counters.h"
#include "kernel/mapping.h"
#include "kernel/table.h"

namespace llc {

// Collect at least this often, or the table fills and the periods go unsteered.
constexpr Duration kMaxTick = std::chrono::seconds(1);

struct CollectorSettings {
  Mode mode = Mode::sample;
  SamplingSettings sampling;
  Paths paths;
  bool by_thread = false;
  std::size_t min_rows = 0;
};

// The kernel's side, whole: counters, an engine and its table, giving one Tick at each call.
class Collector {
 public:
  // Between ticks, `loop` must run: it carries the samplers' calls for a longer period.
  static Result<std::unique_ptr<Collector>> start(const Plan& plan,
                                                  const CollectorSettings& settings,
                                                  OpenGroup open_group, EventLoop& loop);
  Collector(Counters counters, Paths paths);

  const Counters& counters() const { return counters_; }
  Time last_tick() const { return last_tick_; }

  Tick collect();

 private:
  Result<> load(const CollectorSettings& settings, EventLoop& loop);
  CpuList online(const CpuList& attached);

  Counters counters_;
  Paths paths_;
  std::ifstream online_file_;  // opening it would be a seventh of a tick
  std::size_t cpu_ids_ = 0;
  std::optional<BpfObject> bpf_;
  Mapping cpus_;
  Mapping rows_;
  std::optional<Table> table_;
  std::unique_ptr<Engine> engine_;
  Time last_tick_;
};

}  // namespace llc
