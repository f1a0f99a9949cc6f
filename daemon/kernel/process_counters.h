#pragma once

#include <vector>

#include "events/plan.h"
#include "kernel/counter_group.h"

namespace llc {

// The planned events for one process and its descendants, from its next exec on. No BPF is used.
class ProcessCounters {
 public:
  // Where the paranoid level forbids counting in the kernel, only user code is counted.
  static Result<ProcessCounters> open(const Plan& plan, int pid, const Paths& paths);

  const std::vector<Event>& events() const { return events_; }
  const std::vector<Error>& problems() const { return problems_; }

  // By event. Call it once.
  std::vector<EventTick> read();

 private:
  Result<> add(const EventGroup& events, int pid, const Paths& paths);
  Result<> add_any(EventGroup events, int pid, const Paths& paths);

  std::vector<Event> events_;
  std::vector<CounterGroup> groups_;  // on a hybrid CPU, one for each kind of core
  std::vector<Error> problems_;
};

}  // namespace llc
