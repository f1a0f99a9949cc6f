#pragma once

#include <cstdint>

#include "base/duration.h"

namespace llc {

// Steers one event's period on one CPU towards a sample rate. The kernel's own frequency mode is
// biased between tasks, and setting a period restarts it, so this changes it as seldom as it can.
// Periods are prime, so that they do not keep step with a workload's loops.
class PeriodController {
 public:
  struct Look {
    Time at;
    std::uint64_t count = 0;  // the counter's value
    bool woken = false;       // by the sampler, after samples_before_wake()
    bool throttled = false;
    double kernel_limit = 100'000;  // kernel.perf_event_max_sample_rate
  };

  PeriodController(double rate, std::uint64_t least, Time start);

  std::uint64_t period() const { return period_; }

  // Twice what the time between two looks should bring.
  std::uint64_t samples_before_wake() const;

  // Whether it is time for a look that nothing else calls for.
  bool due(Time now) const;

  // True if the period has changed.
  bool steer(const Look& look);

 private:
  double rate_;
  std::uint64_t least_;
  std::uint64_t period_;
  Look last_;
  double backoff_ = 1;  // the share of the rate that the kernel lets through
  Time backed_off_;
};

}  // namespace llc
