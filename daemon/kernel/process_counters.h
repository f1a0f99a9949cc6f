#pragma once

#include <vector>

#include "events/plan.h"
#include "kernel/counter_group.h"

namespace llc {

// Counts the planned events for a process and its descendants, from its next exec on, without BPF.
class ProcessCounters {
 public:
  // Where the paranoid level forbids counting in the kernel, only user code is counted.
  static Result<ProcessCounters> open(const Plan& plan, int pid, const Paths& paths);

  const std::vector<Event>& events() const { return events_; }
  const std::vector<Error>& problems() const { return problems_; }

  // What each of events() has counted since the last call.
  std::vector<EventTick> read();

 private:
  Result<> add(const EventGroup& events, int pid, const Paths& paths);
  Result<> add_as_permitted(EventGroup events, int pid, const Paths& paths);

  std::vector<Event> events_;
  std::vector<CounterGroup> groups_;  // A hybrid CPU has each group once per kind of core.
  std::vector<Error> problems_;
};

}  // namespace llc
