#include "resctrl/traffic.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "resctrl/tree.h"

namespace llc {
namespace {

// No cache moves this much. The kernel gives such a step when it takes a reset for a wrap.
constexpr double kMaxBytesPerSecond = 2e12;
constexpr double kShareOfFallInComeback = 0.9;

}  // namespace

// The parts of `own` are not read at the same instant, so it can dip, and only a rise above its
// highest value is counted. If the kernel's figure itself falls, either the counter was reset, or
// the sum lacks a child group for a while. In the second case the figure jumps back later, and that
// jump is not traffic.
std::optional<double> TrafficCounter::advance(double own, double whole, Time now) {
  const auto before = std::exchange(read_at_, now);
  const bool fell = whole < std::exchange(whole_, whole);
  double step = before ? own - own_ : 0;
  const bool may_fall = std::exchange(may_fall_, false);
  if (step < 0 && !fell && !may_fall) return total_;
  own_ = own;
  if (step < 0) {
    if (fell) fall_ = -step;
    return std::nullopt;
  }
  if (fall_ > 0 && step >= kShareOfFallInComeback * fall_) {
    total_ += std::max(step - std::exchange(fall_, 0), 0.0);
    return std::nullopt;
  }
  if (step > kMaxBytesPerSecond * std::max(to_seconds(now - before.value_or(now)), 1.0))
    return std::nullopt;
  return total_ += step;
}

TrafficFile::TrafficFile(const std::string& group_folder, int cache, const char* name)
    : file_(group_folder, cache, name), may_have_children_(is_control_group(group_folder)) {}

std::optional<std::int64_t> TrafficFile::read(Time now) {
  const auto bytes = file_.read();
  if (!bytes) return std::nullopt;
  if (!may_have_children_) counter_.forget_fall();
  const auto figure = static_cast<double>(*bytes);
  const auto total = counter_.advance(figure, figure, now);
  if (!total) return std::nullopt;
  return std::llround(*total);
}

}  // namespace llc
