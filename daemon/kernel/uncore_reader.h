#pragma once

#include <optional>
#include <vector>

#include "events/plan.h"
#include "kernel/counter_group.h"
#include "model/uncore_figures.h"

namespace llc {

// Counts the events of PMUs outside the cores, and sums their boxes by socket.
class UncoreReader {
 public:
  UncoreReader(const std::vector<UncoreEvent>& events, OpenGroup open_group, const Paths& paths);

  const std::vector<MissingEvent>& missing() const { return missing_; }

  // The totals since the start, corrected for multiplexing.
  std::vector<UncoreFigures> read();

 private:
  struct Open {
    UncoreEvent event;
    std::vector<std::optional<CounterGroup>> groups;  // one per counter; empty while it is dead
    std::map<int, double> by_socket;
  };

  Result<CounterGroup> start(const UncoreEvent::Counter& counter) const;
  UncoreFigures advance(Open& open) const;

  OpenGroup open_group_;
  std::vector<Open> open_;
  std::vector<MissingEvent> missing_;
};

}  // namespace llc
