#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "events/plan.h"
#include "events/topology.h"
#include "model/collection_settings.h"
#include "model/figures.h"
#include "model/resctrl_figures.h"
#include "model/uncore_figures.h"

namespace llc {

inline const Error kStalled{"collection has stalled",
                            "Look for the cause in the log, and restart the daemon"};

// All that the pages show, as of one tick.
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
  // Most snapshots are never asked for. If this is set, `figures` has only the host's, and any
  // thread may call it for all of them. It gives none once the model has moved on.
  std::function<std::optional<Figures>()> all_figures;
  std::vector<UncoreFigures> uncore;
  ResctrlFigures resctrl;

  std::optional<Error> not_ready;
  std::vector<Error> problems;
  bool reload_succeeded = true;

  // After three missed intervals, or a second if that is longer.
  Time stale_after() const {
    return taken + std::max<Duration>(3 * interval + interval / 2, std::chrono::seconds(1));
  }

  // False if it is too late.
  bool complete() {
    if (!all_figures) return true;
    auto all = std::exchange(all_figures, {})();
    if (all) figures = std::move(*all);
    return all.has_value();
  }

  // What is left to show of a stale one.
  Snapshot without_measurements() const {
    Snapshot rest = *this;
    rest.measuring = false;
    rest.figures = {.windows = figures.windows};
    rest.all_figures = {};
    rest.uncore.clear();
    rest.resctrl = {};
    rest.not_ready = kStalled;
    return rest;
  }
};

}  // namespace llc
