// The real period controller and model, on a simulated CPU whose samplers work as the kernel's and
// the BPF program do: setting a period restarts it.

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "kernel/period.h"
#include "model/model.h"

namespace llc {
namespace {

using namespace std::chrono_literals;

constexpr std::array kTruths{0.10, 0.75, 0.99};

class SimulatedSampler {
 public:
  explicit SimulatedSampler(std::uint64_t least)
      : controller_(100, least, {}), overflow_at_(least) {}

  // The task makes that many events, evenly over the slice. The daemon answers a wake-up at once.
  void run(std::size_t task, std::uint64_t events, Time start, Duration slice) {
    const std::uint64_t first = count_;
    while (overflow_at_ <= first + events) {
      count_ = overflow_at_;
      overflow_at_ += controller_.period();
      tallies[task].count += count_ - std::exchange(charged_, count_);
      ++tallies[task].samples;
      ++tick_.samples;
      if (++samples < wake_at_) continue;
      look({start + slice * (count_ - first) / events, count_, true});
      tick_.period = std::max(tick_.period, controller_.period());
    }
    count_ = first + events;
  }

  EventTick close(Time now) {
    // The remainder of a change at the tick's end is reported with the next tick.
    EventTick done = std::exchange(tick_, {});
    done.count = count_ - std::exchange(read_, count_);
    done.enabled = done.running = 1s;
    if (controller_.due(now)) look({now, count_});
    tick_.period = controller_.period();
    return done;
  }

  std::array<Tally, kTruths.size()> tallies{};
  std::uint64_t samples = 0;

 private:
  void look(const PeriodController::Look& look) {
    if (controller_.steer(look)) {
      tick_.period_change += count_ - std::exchange(charged_, count_);
      overflow_at_ = count_ + controller_.period();
    }
    wake_at_ = samples + controller_.samples_before_wake();
  }

  PeriodController controller_;
  std::uint64_t overflow_at_;
  std::uint64_t wake_at_ = 200;
  std::uint64_t count_ = 0;
  std::uint64_t charged_ = 0;
  std::uint64_t read_ = 0;
  EventTick tick_;
};

// Three tasks of those ratios take turns of random length, at event rates that change at random.
// Given a turn's length they go round in order instead, and the rates only waver.
std::vector<SeriesFigures> simulate(unsigned seed, std::optional<Duration> turn = {}) {
  std::mt19937 random(seed);
  std::array samplers{SimulatedSampler(10'007), SimulatedSampler(10'007)};
  Model model({}, 2, {});
  double pace = 1;
  for (Time now; now < Time(14s);) {
    if (random() % 5 == 0) {
      pace = turn ? std::uniform_real_distribution(0.95, 1.05)(random)
                  : std::uniform_real_distribution(0.3, 3.0)(random);
    }
    for (const Time end = now + 1s; now < end;) {
      const Duration length = turn ? *turn - now.time_since_epoch() % *turn
                                   : std::chrono::microseconds(100 + random() % 4000);
      const Duration slice = std::min(length, end - now);
      const std::size_t task = (turn ? now.time_since_epoch() / *turn : random()) % kTruths.size();
      const double references = 2e7 * pace * static_cast<double>(task + 1) * to_seconds(slice);
      samplers[kReferences].run(task, std::llround(references), now, slice);
      samplers[kMisses].run(task, std::llround(references * (1 - kTruths[task])), now, slice);
      now += slice;
    }
    Tick tick{now, 1s, 2, {{.events = {samplers[0].close(now), samplers[1].close(now)}}}};
    for (std::uint32_t task = 0; task < kTruths.size(); ++task) {
      tick.tasks.push_back({.pid = task});
      for (SimulatedSampler& sampler : samplers) {
        tick.tallies.push_back(std::exchange(sampler.tallies[task], {}));
      }
    }
    model.add(tick, {{std::make_shared<const Workload>(Workload{.path = "/"})}});
  }
  auto processes = model.figures().processes;
  std::ranges::sort(processes, {}, &SeriesFigures::pid);
  return processes;
}

std::uint64_t samples_in(SimulatedSampler& sampler, Time& now, double events_per_second,
                         int seconds) {
  const std::uint64_t before = sampler.samples;
  for (int step = 1; step <= seconds * 100; ++step) {
    sampler.run(0, std::llround(events_per_second / 100), now, 10ms);
    now += 10ms;
    if (step % 100 == 0) sampler.close(now);
  }
  return sampler.samples - before;
}

}  // namespace

TEST(Simulation, RatiosHaveNoBiasAndTheMarginCoversTheTruth95TimesIn100) {
  constexpr int kRuns = 400;
  std::array<double, kTruths.size()> errors{};
  std::array<double, kTruths.size()> margins{};
  std::array<int, kTruths.size()> covered{};
  for (unsigned seed = 0; seed < kRuns; ++seed) {
    const auto processes = simulate(seed);
    for (std::size_t task = 0; task < kTruths.size(); ++task) {
      const HitRatio ratio = processes[task].windows[0].ratio.value();
      errors[task] += (ratio.value - kTruths[task]) / kRuns;
      margins[task] += ratio.margin / kRuns;
      covered[task] += std::abs(ratio.value - kTruths[task]) <= ratio.margin ? 1 : 0;
    }
  }
  for (std::size_t task = 0; task < kTruths.size(); ++task) {
    SCOPED_TRACE(kTruths[task]);
    EXPECT_LT(std::abs(errors[task]), margins[task] / 8);
    EXPECT_GE(covered[task], kRuns * 92 / 100);
    EXPECT_LE(covered[task], kRuns * 99 / 100);
  }
}

TEST(Simulation, SamplesDoNotKeepStepWithTheSchedulersTurns) {
  constexpr int kRuns = 100;
  for (const Duration turn : {1ms, 3ms, 4ms, 10ms}) {
    int covered = 0;
    for (unsigned seed = 0; seed < kRuns; ++seed) {
      const auto processes = simulate(seed, turn);
      for (std::size_t task = 0; task < kTruths.size(); ++task) {
        const HitRatio ratio = processes[task].windows[0].ratio.value();
        covered += std::abs(ratio.value - kTruths[task]) <= ratio.margin ? 1 : 0;
      }
    }
    EXPECT_GE(covered, 3 * kRuns * 95 / 100) << to_seconds(turn);
  }
}

TEST(Simulation, SteadyLoadKeepsToTheRateAtAnyEventRate) {
  for (const double rate : {1e2, 1.2e2, 1.3e2, 2.6e2, 1e3, 1e5, 1e7, 1e9, 1e10}) {
    SimulatedSampler sampler(1);
    Time now;
    samples_in(sampler, now, rate, 3);
    const std::uint64_t samples = samples_in(sampler, now, rate, 10);
    EXPECT_LE(samples, 1250U) << rate;
    EXPECT_GE(samples, 500U) << rate;
  }
}

TEST(Simulation, AStepFromIdleToFlatOutCostsAtMost2000ExtraSamples) {
  for (const std::uint64_t least : {1, 10'007}) {
    SimulatedSampler sampler(least);
    Time now;
    samples_in(sampler, now, 0, 5);
    EXPECT_LE(samples_in(sampler, now, 1e8, 2), 250U + 2000);
  }
}

TEST(PeriodController, BacksOffWhenThrottledAndKeepsPeriodsPrime) {
  PeriodController controller(100, 10'007, {});
  ASSERT_TRUE(controller.steer({Time(1s), 500'000, false, true}));
  EXPECT_EQ(controller.period(), 20'021U);
  EXPECT_FALSE(controller.steer({Time(2s), 1'300'000}));
}

}  // namespace llc
