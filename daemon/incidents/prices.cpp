#include "incidents/prices.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "measure/ratio.h"

namespace llc {
namespace {

// After this much calm, a window is taken to have half the variance of one second. A moody workload
// is thus trusted only once many of its windows have been seen.
constexpr double kDoubtSeconds = 60;

// Fewer seconds than this say more about a program's rhythm than about its cost.
constexpr double kNowSeconds = 3;

// These stand in for a CPU's pace in recordings that do not give the CPU time.
constexpr double kTypicalCyclesPerSecond = 2e9;
constexpr double kTypicalReferencesPerSecond = 5e5;

double relative_variance(const Count& count) {
  return count.variance / std::max(square(count.value), 1.0);
}

}  // namespace

double cpu_seconds_of(const Usage& usage) {
  return usage.cpu_seconds.value_or(usage.has_cycles
                                        ? usage.cycles.value / kTypicalCyclesPerSecond
                                        : usage.references.value / kTypicalReferencesPerSecond);
}

void Prices::add(const Usage* usage, double seconds, const IncidentSettings& settings,
                 bool may_learn) {
  Step& step = start_step(seconds, may_learn);
  if (usage != nullptr) step.cpu_seconds = static_cast<float>(cpu_seconds_of(*usage));
  busy_ = cpu_share() >= settings.min_cpu;
  latest_ = {};
  latest_usual_.reset();
  if (busy_ && usage != nullptr) price(step, *usage);

  const Sum whole_window = last(kWindowSeconds);
  window_cost_ = whole_window.excess.cost();
  // A rise counts as scatter only once it is over, or a slow one would lift its own threshold.
  if (well_ || !may_learn) trusted_scatter_ = scatter();
  threshold_ =
      std::max(settings.min_cost, kSigmas * std::max(trusted_scatter_, noise(whole_window)));
  well_ = may_learn && (!has_learned() || worst_end(threshold_ / 2).seconds == 0);
  if (!well_) return;
  for (std::size_t age = size_; age > 0; --age) {
    if (steps_[age - 1].pending) learn(steps_[age - 1]);
  }
}

Prices::Step& Prices::start_step(double seconds, bool may_learn) {
  const std::size_t room = std::min<std::size_t>(size_, steps_.size() - 1);
  std::size_t kept = 0;
  for (double total = seconds; kept < room && total < kWindowSeconds;) {
    total += steps_[kept++].work.seconds;
  }
  // What leaves the window without having become an incident was usual after all.
  for (; size_ > kept; --size_) {
    if (may_learn) learn(steps_[size_ - 1]);
  }
  ++size_;
  std::shift_right(steps_.begin(), steps_.begin() + size_, 1);
  return steps_.front() = {.work = {.seconds = static_cast<float>(seconds)}};
}

double Prices::cpu_share() const {
  double cpu_seconds = 0;
  double seconds = 0;
  for (const Step& step : window()) {
    cpu_seconds += step.cpu_seconds;
    seconds += step.work.seconds;
  }
  return cpu_seconds / seconds;
}

// One sampled second is too noisy to tell its phase, so as many are averaged as that takes.
Baseline::Phase Prices::follow_phase(const Usage& usage) {
  const double variance =
      relative_variance(usage.references) + relative_variance(usage.instructions);
  const double wanted = square(Baseline::kPhaseWidth / 2);
  const double share = std::clamp(2 * wanted / (variance + wanted), 1.0 / kWindowSeconds, 1.0);
  phase_work_.add(phase_work_, -share);
  phase_work_.add(steps_[0].work, share);
  return Baseline::phase_of(phase_work_.references, phase_work_.instructions);
}

void Prices::price(Step& step, const Usage& usage) {
  Work& work = step.work;
  work.references = static_cast<float>(usage.references.value);
  work.misses = static_cast<float>(usage.misses.value);
  work.instructions = static_cast<float>(usage.instructions.value);
  work.cycles = static_cast<float>(usage.cycles.value);
  step.phase = follow_phase(usage);
  step.pending = true;
  const std::optional<Work> usual = baseline_.usual(work, step.phase);
  if (!usual) return;
  const Count& amount = by_cycles_ ? usage.instructions : usage.references;
  const Count& paid = by_cycles_ ? usage.cycles : usage.misses;
  const double due = by_cycles_ ? usual->cycles : usual->misses;
  step.priced = true;
  step.lost = static_cast<float>(paid.value - due);
  step.variance = static_cast<float>(paid.variance + square(due) * relative_variance(amount));
  latest_ = excess_of(step);
  latest_usual_ = *usual;
}

void Prices::learn(Step& step) {
  if (!std::exchange(step.pending, false)) return;
  const double seconds = step.work.seconds;
  baseline_.learn(step.work, step.phase);
  calm_seconds_ = std::min(calm_seconds_ + seconds, kCalmMemorySeconds);
  const Excess excess = excess_of(step);
  if (excess.whole <= 0) return;
  // A step weighs as much as its work, because a nearly idle one says little.
  step_weight_ += excess.whole - step_weight_ * seconds / kCalmMemorySeconds;
  const double beyond_sampling = (square(excess.lost) - excess.variance) / square(excess.whole);
  move_towards(step_variance_, std::clamp(beyond_sampling, -1.0, 1.0) * seconds,
               excess.whole / step_weight_);
  // The cap keeps one wild window from making the workload look moody for long.
  const double cost = std::min(std::abs(window_cost_), threshold_);
  move_towards(window_variance_, square(cost), seconds / calm_seconds_);
}

// One bad restart must not hide the next neighbour, so the threshold rises only by steps.
void Prices::learn_mood(double cost) {
  move_towards(window_variance_, square(std::min(cost, 2 * threshold_)),
               kWindowSeconds / (kWindowSeconds + calm_seconds_));
}

void Prices::keep_last(double seconds) {
  std::uint32_t kept = 0;
  while (kept < size_ && seconds > 0) seconds -= steps_[kept++].work.seconds;
  size_ = kept;
}

double Prices::lost_in(const Usage& part) const {
  if (!latest_usual_) return 0;
  const Work& usual = *latest_usual_;
  const double amount = (by_cycles_ ? part.instructions : part.references).value;
  const double paid = (by_cycles_ ? part.cycles : part.misses).value;
  if (amount == 0) return paid;
  return paid - amount * (by_cycles_ ? usual.cycles / usual.instructions
                                     : usual.misses / usual.references);
}

double Prices::scatter() const {
  const double doubt = kDoubtSeconds / (kDoubtSeconds + calm_seconds_);
  return std::sqrt(window_variance_ + doubt * std::max(step_variance_, 0.0));
}

// Returns the standard deviation of a cost, from sampling and from the scatter of single seconds.
double Prices::noise(const Sum& sum) const {
  if (sum.excess.whole <= 0) return 0;
  return std::sqrt(sum.excess.variance / square(sum.excess.whole) +
                   std::max(step_variance_, 0.0) / sum.seconds);
}

Prices::Sum Prices::last(double seconds) const {
  Sum sum;
  for (const Step& step : window()) {
    if (sum.seconds >= seconds) break;
    sum.seconds += step.work.seconds;
    sum.excess += excess_of(step);
    sum.all += whole(step.work);
  }
  return sum;
}

// Returns the end of the window that lost most beyond the tolerated cost. It may be empty.
Prices::Stretch Prices::worst_end(double tolerated_cost) const {
  const auto surplus = [&](const Stretch& end) {
    return end.excess.lost - tolerated_cost * end.excess.whole;
  };
  Stretch worst;
  Stretch end;
  for (const Step& step : window()) {
    end.seconds += step.work.seconds;
    end.excess += excess_of(step);
    if (surplus(end) > surplus(worst)) worst = end;
  }
  return worst;
}

std::optional<Prices::Stretch> Prices::slowdown() const {
  if (well_ || !is_judged() || window_cost_ <= threshold_) return std::nullopt;
  const Stretch slow = worst_end(threshold_ / 2);
  double slow_seconds = 0;
  double seconds = 0;
  bool is_slow = false;
  for (std::size_t age = 0; seconds < slow.seconds; ++age) {
    const Step& step = steps_[age];
    seconds += step.work.seconds;
    // An idle time counts like the work that follows it.
    if (whole(step.work) > 0) is_slow = excess_of(step).cost() > threshold_;
    if (is_slow) slow_seconds += step.work.seconds;
  }
  if (slow_seconds < kBlipSeconds - 0.5 || !last(kWindowSeconds).is_known()) return std::nullopt;
  return worst_end(std::max(threshold_, slow.excess.cost()) / 2);
}

std::optional<Prices::Now> Prices::now(double size) const {
  Sum sum = last(kNowSeconds);
  while (sum.all == 0 || (kSigmas + 1) * noise(sum) > std::max(size, threshold_)) {
    const Sum longer = last(2 * sum.seconds);
    if (longer.seconds == sum.seconds) break;
    sum = longer;
  }
  if (!sum.is_known()) return std::nullopt;
  return Now{sum.excess.cost(), noise(sum)};
}

Work Prices::usual_lately() const {
  Work sum;
  double seconds = 0;
  for (const Step& step : window()) {
    if (seconds >= kBlipSeconds) break;
    seconds += step.work.seconds;
    if (step.priced) sum.add(baseline_.usual(step.work, step.phase).value_or(Work{}));
  }
  return sum;
}

Plot Prices::plot(UnixSeconds now) const {
  Plot plot(now - window_seconds());
  for (const Step& step : window()) {
    plot.add_victim(now, step.work.seconds, excess_of(step));
    now -= step.work.seconds;
  }
  return plot;
}

}  // namespace llc
