#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/event_loop.h"
#include "kernel/bpf_object.h"
#include "kernel/engine.h"
#include "kernel/period.h"
#include "kernel/ring.h"
#include "kernel/table.h"

namespace llc {

// Runs a sampler at each overflow of each counter, and steers the periods.
class SampleEngine : public Engine {
 public:
  SampleEngine(const BpfObject& bpf, const Table& table, const std::vector<Event>& events,
               SamplingSettings settings, const Paths& paths, EventLoop& loop);
  ~SampleEngine() override;

  Result<> attach(const CounterGroup& group) override;
  void detach(const CounterGroup& group) override;
  void complete(const CounterGroup& group, std::span<EventTick> members) override;

 private:
  struct Sampler {
    const CounterGroup* group;
    std::size_t member;
    Ring ring;
    PeriodController controller;
    EventTick tick;  // its period and throttling, so far in this tick
  };

  llc_meter& meter(const Sampler& sampler) const;
  bool drain_ring(Sampler& sampler);
  void look(Sampler& sampler, PeriodController::Look look);
  void on_wake(Sampler& sampler);
  void read_kernel_limit();

  const BpfObject& bpf_;
  const Table& table_;
  const std::vector<Event>& events_;
  SamplingSettings settings_;
  std::string limit_file_;
  double kernel_limit_ = PeriodController::Look{}.kernel_limit;
  EventLoop& loop_;
  std::map<int, Sampler> samplers_;  // by descriptor
};

}  // namespace llc
