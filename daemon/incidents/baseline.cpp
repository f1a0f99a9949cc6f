#include "incidents/baseline.h"

#include <algorithm>
#include <cmath>

#include "incidents/knob.h"

namespace llc {
namespace {

// A single second may be the one in which two phases met.
const double kMinPhaseSeconds = knob("PHASE_S", 2);

double amount(const Work& work, bool by_cycles) {
  return by_cycles ? work.instructions : work.references;
}

}  // namespace

Baseline::Phase Baseline::phase_of(double references, double instructions) {
  if (instructions <= 0) return 0;
  const double steps = std::round(std::log(instructions / references) / kPhaseWidth);
  return static_cast<Phase>(std::clamp<double>(steps, 0, kPhases - 1));
}

std::optional<Work> Baseline::usual(const Work& work, Phase phase) const {
  Work calm = phases_[phase];
  if (calm.seconds < kMinPhaseSeconds) {
    if (phase > 0) calm.add(phases_[phase - 1]);
    if (phase < kPhases - 1) calm.add(phases_[phase + 1]);
  }
  const bool by_cycles = calm.cycles > 0;
  if (calm.seconds < kMinPhaseSeconds || amount(calm, by_cycles) <= 0) return std::nullopt;
  Work same;
  same.add(calm, amount(work, by_cycles) / amount(calm, by_cycles));
  return same;
}

void Baseline::learn(const Work& work, Phase phase) {
  Work& calm = phases_[phase];
  calm.add(work);
  if (calm.seconds > kCalmMemorySeconds) calm.add(calm, kCalmMemorySeconds / calm.seconds - 1);
}

}  // namespace llc
