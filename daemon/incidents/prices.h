#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "incidents/baseline.h"
#include "incidents/plot.h"
#include "incidents/settings.h"
#include "measure/usage.h"

namespace llc {

// A window is long enough to average out a program's rhythm, and short enough that an incident
// opens within a minute.
constexpr std::size_t kWindowSeconds = 40;
// A slowdown that is shorter than this is a blip, and so is a recovery.
constexpr double kBlipSeconds = 10;
// A workload is judged after half a minute of calm, of which the first and last ticks may be
// partial.
constexpr double kMinCalmSeconds = 28;
// A difference of fewer standard deviations than this may be chance.
constexpr double kSigmas = 3;

double cpu_seconds_of(const Usage& usage);

// Compares one workload's latest prices with its calm ones, and learns the calm ones.
class Prices {
 public:
  struct Stretch {
    double seconds = 0;
    Excess excess;
  };

  explicit Prices(bool by_cycles = false) : by_cycles_(by_cycles) {}

  bool by_cycles() const { return by_cycles_; }

  // Adds a step of about a second or more. `usage` is null if the workload was idle. If `may_learn`
  // is false, nothing becomes usual.
  void add(const Usage* usage, double seconds, const IncidentSettings& settings, bool may_learn);

  // Forgets the steps before the last `seconds`.
  void keep_last(double seconds);

  // Widens the usual scatter by a slowdown that came and went by itself.
  void learn_mood(double cost);

  bool is_busy() const { return busy_; }
  bool has_learned() const { return calm_seconds_ >= kMinCalmSeconds; }
  bool is_judged() const { return busy_ && has_learned(); }
  // No slowdown is under way, not even one that is too young or too small to be an incident.
  bool is_well() const { return well_; }

  double window_seconds() const { return last(kWindowSeconds).seconds; }
  double calm_seconds() const { return calm_seconds_; }
  double threshold() const { return threshold_; }

  // These are of the latest step. The usual work is empty if the step's phase is not known.
  const Excess& latest() const { return latest_; }
  const std::optional<Work>& latest_usual() const { return latest_usual_; }
  double lost_in(const Usage& part) const;

  // Returns what a cost is a share of.
  double whole(const Usage& usage) const {
    return (by_cycles_ ? usage.cycles : usage.references).value;
  }

  // Returns the end of the window in which the workload has been slow, if that is an incident.
  std::optional<Stretch> slowdown() const;

  struct Now {
    double cost = 0;
    double noise = 0;  // its standard deviation

    // It is right to within a few points, or at least clearly above 0.
    bool is_telling() const { return noise < std::max(0.05, cost / 3); }
    bool exceeds(double other_cost, double margin) const {
      return cost > other_cost + std::max(margin, kSigmas * noise);
    }
  };
  // Returns the cost over the fewest seconds that can tell a cost of `size` from none. It is empty
  // if there was no work, or if most of it was in unknown phases.
  std::optional<Now> now(double size) const;

  // Returns what the work of the last seconds takes in calm times, as far as its phases are known.
  Work usual_lately() const;

  // Returns a plot of the window, whose latest step ended at `now`.
  Plot plot(UnixSeconds now) const;

  // The window is not stored, so a restart is like any time that was not measured.
  static void fields(auto& self, auto&& field) {
    field("by_cycles", self.by_cycles_);
    field("baseline", self.baseline_);
    field("phase_work", self.phase_work_);
    field("calm_seconds", self.calm_seconds_);
    field("step_variance", self.step_variance_);
    field("step_weight", self.step_weight_);
    field("window_variance", self.window_variance_);
  }

 private:
  struct Step {
    Work work;
    float cpu_seconds = 0;
    float lost = 0;
    float variance = 0;
    Baseline::Phase phase = 0;
    bool priced = false;   // Its phase was known, so `lost` has a meaning.
    bool pending = false;  // It has yet to be learned.
  };
  struct Sum : Stretch {
    double all = 0;  // Excess::whole, with the work in unknown phases
    bool is_known() const { return excess.whole > all / 2; }
  };

  std::span<const Step> window() const { return {steps_.data(), size_}; }
  double whole(const Work& work) const { return by_cycles_ ? work.cycles : work.references; }
  Step& start_step(double seconds, bool may_learn);
  double cpu_share() const;
  Excess excess_of(const Step& step) const {
    return step.priced ? Excess{step.lost, whole(step.work), step.variance} : Excess{};
  }
  Baseline::Phase follow_phase(const Usage& usage);
  void price(Step& step, const Usage& usage);
  void learn(Step& step);
  Sum last(double seconds) const;
  Stretch worst_end(double tolerated_cost) const;
  double noise(const Sum& sum) const;
  double scatter() const;

  bool by_cycles_;
  bool busy_ = false;
  bool well_ = true;
  std::uint32_t size_ = 0;  // of the window
  Baseline baseline_;
  std::array<Step, kWindowSeconds> steps_{};  // The newest is the first.
  Work phase_work_;
  Excess latest_;
  std::optional<Work> latest_usual_;
  double window_cost_ = 0;
  double threshold_ = 1;
  double calm_seconds_ = 0;
  double step_variance_ = 0;  // of the cost of one calm second
  double step_weight_ = 0;
  double trusted_scatter_ = 0;
  double window_variance_ = 0;  // of the cost of a calm window
};

}  // namespace llc
