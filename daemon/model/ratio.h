#pragma once

#include <optional>

#include "model/tick.h"

namespace llc {

// A count, and what is known of its sampling error. Estimates of disjoint stretches add up.
struct Estimate {
  double count = 0;
  double variance = 0;
  double grain = 0;  // what one sample stands for, weighted by the references
};

// The references and misses of a stretch of time.
struct Sums {
  double seconds = 0;  // that were measured
  Estimate references;
  Estimate misses;

  void add(const Sums& more, double factor = 1);
};

// What a task's tallies on a reliable CPU come to.
Sums estimate(const Tally& references, const Tally& misses, const CpuTick& cpu);

struct HitRatio {
  double value = 0;
  double margin = 0;  // half the width of its 95% interval
};

// 1 - misses/references, held to 0..1; empty without references.
std::optional<double> hit_ratio(double references, double misses);
std::optional<HitRatio> hit_ratio(const Sums& sums);

}  // namespace llc
