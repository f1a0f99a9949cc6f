#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "events/plan.h"
#include "events/topology.h"
#include "kernel/settings.h"
#include "model/figures.h"
#include "model/uncore_figures.h"

namespace llc {

// All that the pages show. It does not change once it is published.
struct Snapshot {
  Time taken;
  double timestamp = 0;  // Unix time
  Duration interval{};
  Mode mode = Mode::sample;
  std::string cpu_model;
  Topology topology;
  std::size_t attached = 0;

  std::vector<Event> events;  // in the order of the figures' totals
  std::vector<MissingEvent> missing;
  bool measuring = false;  // whether the figures mean anything, beyond the events' health
  Figures figures;
  std::vector<UncoreFigures> uncore;
  ResctrlFigures resctrl;

  std::optional<Error> not_ready;
  std::vector<Error> problems;
  bool reload_succeeded = true;

  // After three missed intervals, or a second if that is longer.
  bool is_stale(Time now) const {
    return now - taken > std::max<Duration>(3 * interval + interval / 2, std::chrono::seconds(1));
  }

  // What is left to show of a stale one.
  Snapshot without_measurements() const {
    Snapshot rest = *this;
    rest.measuring = false;
    rest.figures = {.windows = figures.windows};
    rest.uncore.clear();
    rest.resctrl = {};
    rest.not_ready =
        Error{"collection has stalled", "Look for the cause in the log, and restart the daemon"};
    return rest;
  }
};

}  // namespace llc
