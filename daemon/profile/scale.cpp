#include "profile/scale.h"

#include <algorithm>
#include <utility>

namespace llc {

void SampleScale::change_period(std::uint64_t period, std::uint64_t count) {
  old_period_ = std::exchange(period_, period);
  changed_at_ = count;
}

SampleScale::Events SampleScale::weigh(const CounterValue& counter) {
  const bool is_after_change = counter.count > changed_at_;
  const std::uint64_t period = is_after_change ? period_ : old_period_;
  const std::uint64_t from = is_after_change ? std::max(last_count_, changed_at_) : last_count_;
  const std::uint64_t gain = counter.count - std::min(from, counter.count);
  last_count_ = counter.count;
  // An interrupt comes a little late, so a gain is seldom exactly one period.
  const std::uint64_t sampled = gain < 2 * period ? gain : period;
  const double scale = multiplexing_scale(counter);
  return {static_cast<double>(sampled) * scale, static_cast<double>(gain - sampled) * scale};
}

double multiplexing_scale(const CounterValue& counter) {
  if (counter.running == 0 || counter.running >= counter.enabled) return 1;
  return static_cast<double>(counter.enabled) / static_cast<double>(counter.running);
}

}  // namespace llc
