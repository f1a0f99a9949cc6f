#pragma once

#include <cstdint>

#include "perf/ring.h"

namespace llc {

// Follows the ring of a sampling event. It carries no samples worth reading, but the kernel reports
// throttling nowhere else.
class ThrottleLog {
 public:
  struct Throttling {
    std::uint64_t times = 0;  // how often a throttle began
    bool at_all = false;      // Unlike `times`, this includes a throttle that began earlier.
  };

  explicit ThrottleLog(Ring ring) : ring_(std::move(ring)) {}

  // Empties the ring, and returns what happened since the last call.
  Throttling drain();
  bool is_throttled() const { return throttled_; }

 private:
  Ring ring_;
  bool throttled_ = false;
};

}  // namespace llc
