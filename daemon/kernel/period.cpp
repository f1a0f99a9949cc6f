#include "kernel/period.h"

#include <algorithm>
#include <utility>

#include "model/collection_settings.h"

namespace llc {
namespace {

// Shares of the wanted rate: a period stays while it keeps between the outer two. At the default
// rate the aim is a sample every 14 ms, which is far from any multiple of a scheduler's turn (3, 4
// or 10 ms). Near one, the same task of a rotation takes sample after sample.
constexpr double kSlowest = 0.5;
constexpr double kAim = 0.71;
constexpr double kFastest = 1.25;

// A short burst must not leave behind a period so long that the rest of the tick goes unseen.
constexpr double kMaxGrowthPerWake = 16;
constexpr double kMinSamplesBeforeWake = 200;
constexpr Duration kBetweenLooks = std::chrono::milliseconds(950);
constexpr Duration kBackoffLasts = std::chrono::minutes(1);

std::uint64_t prime_from(std::uint64_t number) {
  for (;; ++number) {
    std::uint64_t divisor = 2;
    while (divisor * divisor <= number && number % divisor != 0) ++divisor;
    if (divisor * divisor > number) return number;
  }
}

}  // namespace

PeriodController::PeriodController(double rate, std::uint64_t least, Time start)
    : rate_(rate), least_(least), period_(least), last_{.at = start} {}

std::uint64_t PeriodController::samples_before_wake() const {
  return static_cast<std::uint64_t>(std::max(kMinSamplesBeforeWake, 2 * rate_));
}

bool PeriodController::due(Time now) const { return now - last_.at >= kBetweenLooks; }

bool PeriodController::steer(const Look& look) {
  if (look.at <= last_.at) return false;
  const auto period = static_cast<double>(period_);
  const double sample_rate =
      static_cast<double>(look.count - last_.count) / to_seconds(look.at - last_.at) / period;
  last_ = look;

  const auto wanted = [&] {
    return std::max(std::min(rate_, look.kernel_limit / 4) * backoff_, 1.0);
  };
  if (look.throttled && sample_rate <= kFastest * wanted()) {
    if (wanted() > 1) backoff_ /= 2;
    backed_off_ = look.at;
  } else if (backoff_ < 1 && look.at - backed_off_ >= kBackoffLasts) {
    backoff_ *= 2;
    backed_off_ = look.at;
  }

  const double share = sample_rate / wanted();
  double factor = share / kAim;
  if (look.throttled) {
    factor = std::max(factor, 2.0);  // the counter stood still, so the rate is too low
  } else if (share <= kFastest && (share >= kSlowest || look.woken)) {
    return false;
  }
  if (look.woken) factor = std::min(factor, kMaxGrowthPerWake);
  const double next = std::clamp(period * factor + 0.5, static_cast<double>(least_),
                                 static_cast<double>(kMaxPeriod));
  const std::uint64_t before = std::exchange(period_, prime_from(static_cast<std::uint64_t>(next)));
  return period_ != before;
}

}  // namespace llc
