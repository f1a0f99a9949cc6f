#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <numeric>

#include "support/ticks.h"

namespace llc {
namespace {

std::vector<Activity> any_activities() {
  std::vector<Activity> activities(*rc::gen::inRange(0, 12));
  for (Activity& activity : activities) {
    const auto pid = *rc::gen::inRange<std::uint32_t>(1, 40);
    const auto references = *rc::gen::inRange<std::uint64_t>(0, 100) << *rc::gen::inRange(0, 12);
    activity = {pid,
                "p",
                "/c" + std::to_string(pid % 9),
                references,
                *rc::gen::inRange<std::uint64_t>(0, 200),
                *rc::gen::inRange(0, 2)};
  }
  return activities;
}

// Follows one scope as Prometheus would, from snapshot to snapshot.
class Scraper {
 public:
  // What the series gained. One that was gone for less than the retention carries on.
  double gain(const std::vector<SeriesFigures>& all) {
    double gained = 0;
    for (const SeriesFigures& series : all) {
      double& last = totals_[series.pid + series.workload->path];
      RC_ASSERT(series.totals[kReferences] >= last);
      gained += series.totals[kReferences] - std::exchange(last, series.totals[kReferences]);
    }
    return gained;
  }

 private:
  std::map<std::string, double> totals_;
};

}  // namespace

RC_GTEST_PROP(ModelProperty, CountersNeverFallIncrementsAddUpAndLimitsHold, ()) {
  ModelSettings settings;
  Ticker ticker(settings, 2);
  Scraper processes;
  Scraper cgroups;
  for (int second = 0; second < 80; ++second) {
    if (second % 20 == 0) {
      settings.limits = {*rc::gen::inRange<std::size_t>(1, 8),
                         *rc::gen::inRange<std::size_t>(1, 5)};
      ticker.model.reconfigure(settings);
    }
    const auto activities = any_activities();
    const bool throttled = *rc::gen::inRange(0, 8) == 7;
    ticker.tick(activities,
                [&](Tick& tick) { tick.cpus[1].events[kMisses].throttled = throttled; });
    double attributed = 0;
    for (const Activity& activity : activities) {
      if (activity.cpu == 0 || !throttled) attributed += static_cast<double>(activity.references);
    }
    const Figures figures = ticker.model.figures();
    RC_ASSERT(processes.gain(figures.processes) == attributed);
    RC_ASSERT(cgroups.gain(figures.cgroups) == attributed);
    RC_ASSERT(figures.processes.size() <= settings.limits.processes + 1);
    RC_ASSERT(figures.cgroups.size() <= settings.limits.cgroups + 1);
  }
}

RC_GTEST_PROP(ModelProperty, WindowsEqualANaiveRecomputation, ()) {
  Ticker ticker;
  std::vector<double> past;
  // The mean of the last so many seconds.
  const auto naive = [&](std::size_t seconds) {
    const auto last = std::span(past).last(std::min(seconds, past.size()));
    return std::accumulate(last.begin(), last.end(), 0.0) / static_cast<double>(last.size());
  };
  for (int second = *rc::gen::resize(100, rc::gen::inRange(1, 400)); second > 0; --second) {
    const auto references = *rc::gen::inRange<std::uint64_t>(1, 1'000'000);
    past.push_back(static_cast<double>(references));
    ticker.tick({{.references = references}});
  }
  const auto windows = ticker.cgroup("/a")->windows;
  RC_ASSERT(windows[0].rates->references == naive(10));
  RC_ASSERT(windows[1].rates->references == naive(60));
  // A long window is exact over a length that is within a sixtieth of its own.
  bool matches = false;
  for (std::size_t seconds = 295; seconds <= 305; ++seconds) {
    matches |= windows[2].rates->references == naive(seconds);
  }
  RC_ASSERT(matches);
}

}  // namespace llc
