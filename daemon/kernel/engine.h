#pragma once

#include <span>

#include "base/cpu_list.h"
#include "kernel/counter_group.h"

namespace llc {

// Charges what the counters count to tasks. This base only lets them count.
class Engine {
 public:
  virtual ~Engine() = default;

  // The group stays at its address until it is detached.
  virtual Result<> attach(const CounterGroup& group) { return group.enable(); }
  virtual void detach(const CounterGroup& /*group*/) {}

  // Charges what is outstanding, before the table is drained.
  virtual void flush(const CpuList& /*cpus*/) {}

  // Adds what only the engine knows to a group's tick, just after the group was read.
  virtual void complete(const CounterGroup& /*group*/, std::span<EventTick> /*members*/) {}
};

}  // namespace llc
