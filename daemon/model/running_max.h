#pragma once

#include <algorithm>
#include <deque>

#include "base/duration.h"

namespace llc {

// The largest of the values that were added after any given time.
class RunningMax {
 public:
  // What is older than `reach` may be forgotten.
  void add(Time at, double value, Duration reach) {
    while (!peaks_.empty() && peaks_.back().value <= value) peaks_.pop_back();
    peaks_.push_back({at, value});
    while (at - peaks_.front().at > reach) peaks_.pop_front();
  }

  double after(Time start) const {
    const auto first = std::ranges::upper_bound(peaks_, start, {}, &Peak::at);
    return first == peaks_.end() ? 0 : first->value;
  }

 private:
  struct Peak {
    Time at;
    double value;
  };

  std::deque<Peak> peaks_;  // Each is later and lower than the one before it.
};

}  // namespace llc
