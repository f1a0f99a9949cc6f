#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "incidents/knob.h"
#include "incidents/work.h"

namespace llc {

// How long the calm times are remembered, for prices and for neighbours alike.
inline const double kCalmMemorySeconds = knob("MEM", 1800);

// What a workload's work costs in calm times, in each of its phases. A program's own phases change
// its price as much as a neighbour does. But they also change its references per instruction, which
// a neighbour leaves almost as they are, so those tell the phases apart.
class Baseline {
 public:
  using Phase = std::uint8_t;

  static Phase phase_of(double references, double instructions);

  // Returns what the same work takes in calm times, or nothing if its phase is not known yet.
  std::optional<Work> usual(const Work& work, Phase phase) const;

  void learn(const Work& work, Phase phase);

 private:
  // Phases are steps of about 20%, from one reference per instruction down to one in 10,000.
  // Below that, the cache has no part in the price.
  static constexpr double kPhaseWidth = 0.2;
  static constexpr int kPhases = 47;

  Work sum_of(int first, int last) const;

  std::array<Work, kPhases> phases_{};
};

}  // namespace llc
