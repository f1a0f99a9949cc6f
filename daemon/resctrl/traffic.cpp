#include "resctrl/traffic.h"

#include <algorithm>
#include <utility>

namespace llc {
namespace {

// No cache moves this much. The kernel gives such a step when it takes a reset for a wrap.
constexpr double kMaxBytesPerSecond = 2e12;

}  // namespace

// The parts of `own` are not read at the same instant, so it can dip, and only a rise above its
// highest value is counted. If the kernel's figure itself falls, either the counter was reset, or
// the sum lacks a child group for a while. In the second case the figure jumps back later, and that
// jump is not traffic.
std::optional<double> TrafficCounter::advance(double own, double whole, Time now) {
  const auto before = std::exchange(read_at_, now);
  const bool fell = whole < std::exchange(whole_, whole);
  double step = before ? own - own_ : 0;
  if (step < 0 && !fell) return total_;
  own_ = own;
  if (step < 0) {
    fall_ = -step;
    return std::nullopt;
  }
  if (step > fall_ / 2) step = std::max(step - std::exchange(fall_, 0), 0.0);
  if (step > kMaxBytesPerSecond * std::max(to_seconds(now - before.value_or(now)), 1.0))
    return std::nullopt;
  return total_ += step;
}

}  // namespace llc
