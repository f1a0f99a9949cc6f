#include "incidents/prices.h"

#include <algorithm>
#include <cmath>

#include "incidents/knob.h"
#include "model/ratio.h"

namespace llc {
namespace {

const bool kDebug = getenv("DBG");
const double kSigmas = knob("SIG", 3);
const double kPrior = knob("PRIOR", 15);
const double kYoung = knob("YOUNG", 0);
const double kPhaseError = knob("PHASE_ERR", 0.05);
const double kNowSeconds = 3;
const double kOneSided = knob("ONESIDED", 0);
const double kClip = knob("CLIP", 1);

// These stand in for a CPU's pace in recordings that do not give the CPU time.
constexpr double kTypicalCyclesPerSecond = 2e9;
constexpr double kTypicalReferencesPerSecond = 5e5;

double relative_variance(const Count& count) {
  return count.variance / std::max(square(count.value), 1.0);
}

}  // namespace

void Prices::add(const Usage* usage, double seconds, const IncidentSettings& settings,
                 bool may_learn) {
  // What leaves the window without having become an incident was usual after all.
  double kept_seconds = seconds;
  std::size_t kept = 0;
  while (kept < size_ && kept + 1 < steps_.size() && kept_seconds < kWindowSeconds) {
    kept_seconds += step_at(kept++).work.seconds;
  }
  for (; size_ > kept; --size_) {
    if (may_learn) learn(step_at(size_ - 1));
  }
  newest_ = (newest_ + steps_.size() - 1) % steps_.size();
  ++size_;

  Step& step = step_at(0) = {.work = {.seconds = static_cast<float>(seconds)}};
  if (usage != nullptr) {
    const double pace = by_cycles_ ? kTypicalCyclesPerSecond : kTypicalReferencesPerSecond;
    step.cpu_seconds = static_cast<float>(usage->cpu_seconds.value_or(whole(*usage) / pace));
  }
  double cpu_seconds = 0;
  for (std::size_t age = 0; age < size_; ++age) cpu_seconds += step_at(age).cpu_seconds;
  busy_ = cpu_seconds >= settings.min_cpu * kept_seconds;
  latest_ = {};
  latest_usual_.reset();
  if (busy_ && usage != nullptr) price(step, *usage);

  const Sum window = last(kWindowSeconds);
  step.window_cost = static_cast<float>(window.excess.cost());
  threshold_ =
      std::max(settings.min_cost, kSigmas * std::max(scatter(), sampling_or_step_noise(window)));
  well_ = may_learn && (!has_learned() || worst_end(threshold_ / 2).seconds == 0);
  if (kDebug && usage && usage->workload->path == getenv("DBG")) printf("t ph=%d cpi=%.2f rpk=%.1f cyc=%.1f usual=%.2f urpk=%.1f win=%.2f thr=%.2f well=%d learn=%d calm=%.0f\n", step.phase, step.work.cycles/step.work.instructions, 1000*step.work.references/step.work.instructions, step.work.cycles/1e9, latest_usual_?latest_usual_->cycles/latest_usual_->instructions:0, latest_usual_?1000*latest_usual_->references/latest_usual_->instructions:0, step.window_cost, threshold_, well_, may_learn, calm_seconds_);
  if (!well_) return;
  for (std::size_t age = size_; age-- > 0;) learn(step_at(age));
}

// One sampled second is too noisy to tell its phase, so as many are averaged as that takes.
Baseline::Phase Prices::follow_phase(const Usage& usage) {
  const double variance =
      relative_variance(usage.references) + relative_variance(usage.instructions);
  const double wanted = square(kPhaseError);
  const double share = std::clamp(2 * wanted / (variance + wanted), 1.0 / kWindowSeconds, 1.0);
  phase_work_.add(phase_work_, -share);
  phase_work_.add(step_at(0).work, share);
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

Excess Prices::excess_of(const Step& step) const {
  return step.priced ? Excess{step.lost, whole(step.work), step.variance} : Excess{};
}

void Prices::learn(Step& step) {
  if (!std::exchange(step.pending, false)) return;
  const double seconds = step.work.seconds;
  baseline_.learn(step.work, step.phase);
  calm_seconds_ = std::min(calm_seconds_ + seconds, kCalmMemorySeconds);
  const Excess excess = excess_of(step);
  if (excess.whole <= 0) return;
  const double share = std::min(seconds / calm_seconds_, 1.0);
  // A step weighs as much as its work, because a nearly idle one says little.
  step_weight_ += excess.whole - step_weight_ * seconds / kCalmMemorySeconds;
  step_variance_ += (std::clamp((square(excess.lost) - excess.variance) / square(excess.whole), -1.0, 1.0) * seconds - step_variance_) *
                    std::min(excess.whole / step_weight_, 1.0);
  double cost = std::min<double>(std::abs(step.window_cost), kClip * threshold_);
  if (kOneSided > 0) cost = step.window_cost > 0 ? cost * 1.41 : 0;
  window_variance_ += (square(cost) - window_variance_) * share;
}

void Prices::learn_mood(double cost) {
  window_variance_ += (square(cost) - window_variance_) * kWindowSeconds / (kWindowSeconds + calm_seconds_);
}

void Prices::keep_last(double seconds) {
  std::size_t kept = 0;
  while (kept < size_ && seconds > 0) seconds -= step_at(kept++).work.seconds;
  size_ = kept;
}

double Prices::lost_in(const Usage& part) const {
  if (!latest_usual_) return 0;
  const Work& usual = *latest_usual_;
  return by_cycles_ ? part.cycles.value - part.instructions.value * usual.cycles / usual.instructions
                    : part.misses.value - part.references.value * usual.misses / usual.references;
}

// Until many windows have been seen, a window is taken to scatter almost as much as one second.
double Prices::scatter() const {
  const double doubt = kPrior / (kPrior + calm_seconds_);
  return std::sqrt(window_variance_ + doubt * std::max(step_variance_, 0.0) + square(kYoung * doubt));
}

double Prices::sampling_or_step_noise(const Sum& sum) const {
  if (sum.excess.whole <= 0) return 0;
  return std::sqrt(sum.excess.variance / square(sum.excess.whole) + std::max(step_variance_, 0.0) / sum.seconds);
}

Prices::Sum Prices::last(double seconds) const {
  Sum sum;
  for (std::size_t age = 0; age < size_ && sum.seconds < seconds; ++age) {
    const Step& step = step_at(age);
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
  for (std::size_t age = 0; age < size_; ++age) {
    end.seconds += step_at(age).work.seconds;
    end.excess += excess_of(step_at(age));
    if (surplus(end) > surplus(worst)) worst = end;
  }
  return worst;
}

std::optional<Prices::Stretch> Prices::slowdown() const {
  if (well_ || !is_judged() || step_at(0).window_cost <= threshold_) return std::nullopt;
  const Stretch slow = worst_end(threshold_ / 2);
  double slow_seconds = 0;
  double seconds = 0;
  for (std::size_t age = 0; seconds < slow.seconds; ++age) {
    seconds += step_at(age).work.seconds;
    if (excess_of(step_at(age)).cost() > threshold_) slow_seconds += step_at(age).work.seconds;
  }
  if (slow_seconds < kBlipSeconds - 0.5 || !last(kWindowSeconds).is_known()) return std::nullopt;
  return worst_end(std::max(threshold_, slow.excess.cost()) / 2);
}

std::optional<Prices::Now> Prices::now(double size) const {
  Sum sum = last(kNowSeconds);
  while (sum.seconds < kWindowSeconds && 4 * sampling_or_step_noise(sum) > std::max(size, threshold_)) {
    const Sum longer = last(2 * sum.seconds);
    if (longer.seconds == sum.seconds) break;
    sum = longer;
  }
  if (sum.all == 0) return Now{};
  if (!sum.is_known()) return std::nullopt;
  return Now{sum.excess.cost(), sampling_or_step_noise(sum)};
}

}  // namespace llc
