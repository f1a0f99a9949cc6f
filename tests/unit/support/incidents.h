#pragma once

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "model/model.h"

// Simulated incidents on a host with two caches. No real cache is involved: the victim's hit ratio
// is a formula of the culprit's activity, with a lag, saturation and noise.
namespace llc {

class Incident {
 public:
  enum Kind { step, periodic, chain, ramp, heavy_bystander, other_period, self_inflicted, kinds };
  static constexpr std::array kKindNames{"step",
                                         "periodic job",
                                         "chain of short jobs",
                                         "ramp",
                                         "heavier steady bystander",
                                         "bystander with another period",
                                         "victim that changed by itself"};
  static constexpr const char* kVictim = "/web.service";

  // The method was settled on the seeds from 0. Those from kHeldOutSeed only judge it.
  static constexpr unsigned kHeldOutSeed = 1'000'000;
  static constexpr unsigned kSetSize = 240;

  // A quarter of the incidents have no culprit.
  explicit Incident(unsigned seed)
      : kind(static_cast<Kind>(std::min<unsigned>(seed % 8, self_inflicted))), random_(seed) {
    onset_ = between(2400, 2460);
    usual_ratio_ = between(0.7, 0.98);
    depth_ = between(0.2, 0.55);
    lag_ = between(0.3, 3);
    scatter_ = between(0.005, 0.04);
    // A third of the hosts sample instead of counting.
    sampled_ = between(0, 3) < 1;
    actors_.push_back({.name = kVictim, .references = spread(1e6, 2e7)});
    add_culprit();
    add_bystanders();
  }

  // Feeds the incident to a model. Calls `each_minute(minute, figures)` as a scrape would.
  void run(auto each_minute) {
    Model model({.limits = {.processes = 0}}, 2, {});
    for (int second = 1; second <= minutes_ * 60; ++second) {
      add_tick(model, second);
      if (second % 60 == 0) each_minute(second / 60, model.figures());
    }
  }

  // The culprit's cgroup at the end, or nothing if the victim changed by itself.
  std::string culprit() const { return kind == self_inflicted ? "" : actors_[1].workload->path; }

  const Kind kind;

 private:
  static constexpr double kForever = 1e9;

  struct Actor {
    std::string name;
    double references = 0;  // per second, at full activity
    double miss_ratio = 0;
    int cache = 0;
    double start = -kForever;
    double idle_level = 0;  // its activity before the start and between bursts
    double period = kForever * 4;
    double duty = 1;
    double ramp_seconds = 0;
    bool new_cgroup_each_period = false;
    double suffers = 0;  // the share of the victim's fall that it has too
    double wander = 0;
    long run = -1;
    WorkloadPtr workload;

    double level(double time) const {
      if (time < start || std::fmod(time - start, period) >= duty * period) return idle_level;
      const double risen = ramp_seconds > 0 ? std::min((time - start) / ramp_seconds, 1.0) : 1;
      return idle_level + (1 - idle_level) * risen;
    }
  };

  // The standard library's distributions differ between its versions, so these are spelt out.
  double between(double low, double high) {
    return low + (high - low) * std::ldexp(static_cast<double>(random_()), -32);
  }
  double spread(double low, double high) { return low * std::pow(high / low, between(0, 1)); }
  bool coin() { return between(0, 2) < 1; }
  double noise() {
    double sum = 0;
    for (int i = 0; i < 3; ++i) sum += between(-1, 1);
    return sum;
  }

  void add_culprit() {
    Actor culprit{.name = "/batch.service",
                  .references = actors_[0].references * spread(0.5, 10),
                  .miss_ratio = between(0.4, 0.95),
                  .start = onset_,
                  .idle_level = coin() ? 0 : between(0.02, 0.3)};
    double seconds = between(600, 1200);
    if (kind == periodic || kind == other_period) {
      culprit.period = spread(6, 1800);
      culprit.duty = between(0.3, 0.6);
      culprit.new_cgroup_each_period = culprit.idle_level == 0 && culprit.period > 120 && coin();
      // The incident ends late in a burst, and not in the first one.
      seconds = (std::ceil(seconds / culprit.period) + 0.8 * culprit.duty) * culprit.period;
    } else if (kind == chain) {
      make_chain(culprit);
      culprit.name = "/run-r";
    } else if (kind == ramp || (kind == self_inflicted && between(0, 3) < 1)) {
      culprit.idle_level = 0.2;
      seconds = culprit.ramp_seconds = between(900, 3600);
    }
    // A victim that changed by itself follows a culprit that makes no references.
    if (kind == self_inflicted) {
      culprit.references = 0;
      victim_growth_ = coin() ? 0 : between(0.2, 2);
    }
    minutes_ = static_cast<int>((onset_ + seconds) / 60);
    actors_.push_back(culprit);
  }

  void make_chain(Actor& actor) {
    actor.period = between(60, 400);
    actor.duty = 1 - between(0, 8) / actor.period;
    actor.idle_level = 0;
    actor.new_cgroup_each_period = true;
  }

  void add_bystanders() {
    const double scale = std::max(actors_[0].references, actors_[1].references);
    const auto add = [&](const char* name, double low, double high) -> Actor& {
      const double references = scale * spread(low, high);
      return actors_.emplace_back(Actor{name, references, between(0.2, 0.9)});
    };
    const bool alone = kind == self_inflicted;
    add("/steady.service", 0.1, 1);
    Actor& fellow = add("/fellow.service", 0.2, 2);
    fellow.miss_ratio = between(0.05, 0.2);
    fellow.suffers = between(0, 1);
    // These two start with the drop. One is on the other cache, and one is too small to matter.
    Actor& far = add("/far.service", 1, 5);
    far.cache = 1;
    far.start = onset_;
    add("/tiny.service", 0.0005, 0.003).start = onset_;
    if (kind == heavy_bystander || (alone && coin())) add("/heavy.service", 3, 10);
    if (kind == other_period || (alone && coin())) {
      Actor& cron = add("/cron.service", 0.5, 3);
      cron.period = spread(6, 1800);
      cron.duty = between(0.2, 0.6);
      cron.start = -between(0, cron.period);
    }
    if (between(0, 4) < 1) {
      Actor& jobs = add("/slurm/job_", 0.2, 2);
      make_chain(jobs);
      jobs.start = -between(0, jobs.period);
    }
    if (between(0, 4) < 1) add("/late.service", 0.5, 3).start = onset_ + between(180, 600);
  }

  void add_tick(Model& model, int second) {
    constexpr Duration kSecond = std::chrono::seconds(1);
    const Actor& culprit = actors_[1];
    const double pressure = (culprit.level(second) - culprit.idle_level) / (1 - culprit.idle_level);
    const double saturated = 1.5 * pressure / (pressure + 0.5);
    harm_ += (saturated - harm_) * (1 - std::exp(-1 / lag_));

    Tick tick{.end = Time{} + second * kSecond, .length = kSecond, .events = 2};
    std::vector<WorkloadPtr> workloads;
    for (Actor& actor : actors_) {
      const auto index = static_cast<std::uint32_t>(tick.cpus.size());
      tick.cpus.push_back({static_cast<int>(index), actor.cache,
                           std::vector(2, EventTick{.enabled = kSecond, .running = kSecond})});
      // Each load wanders by about 15% over minutes, and by 10% from second to second.
      actor.wander += 0.02 * noise() - 0.01 * actor.wander;
      double references = actor.references * actor.level(second);
      references *= std::exp(actor.wander + 0.1 * noise());
      double miss_ratio = actor.miss_ratio + actor.suffers * depth_ * harm_;
      if (index == 0) {
        references *= 1 + victim_growth_ * harm_;
        miss_ratio = 1 - usual_ratio_ + depth_ * harm_ + scatter_ * noise();
      }
      if (references < 1) continue;
      name_run(actor, second);
      tick.tasks.push_back({index, static_cast<std::uint32_t>(workloads.size()), index + 1});
      workloads.push_back(actor.workload);
      count(tick, kReferences, references);
      count(tick, kMisses, references * std::clamp(miss_ratio, 0.001, 1.0));
    }
    model.add(tick, workloads);
  }

  static void name_run(Actor& actor, int second) {
    const long run =
        actor.new_cgroup_each_period ? static_cast<long>((second - actor.start) / actor.period) : 0;
    if (std::exchange(actor.run, run) == run) return;
    const std::string id = actor.new_cgroup_each_period ? fmt::format("{:x}", run + 4096) : "";
    actor.workload = std::make_shared<const Workload>(Workload{
        .path = actor.name + id, .runtime = actor.name.starts_with("/slurm") ? "slurm" : ""});
  }

  // When sampling, the task gets about 35 of its CPU's 70 samples.
  void count(Tick& tick, std::size_t event, double events) {
    EventTick& counter = tick.cpus.back().events[event];
    Tally tally{static_cast<std::uint64_t>(events), 1};
    if (sampled_) {
      counter.period = std::max<std::uint64_t>(tally.count / 35, 11);
      counter.samples = 70;
      tally.samples = static_cast<std::uint64_t>(std::lround(35 + 4.2 * noise()));
      tally.count = tally.samples * counter.period;
    }
    counter.count = tally.count;
    tick.tallies.push_back(tally);
  }

  std::mt19937 random_;
  std::vector<Actor> actors_;  // The victim comes first, and then the culprit.
  int minutes_ = 0;
  double onset_ = 0;
  double usual_ratio_ = 0;
  double depth_ = 0;
  double lag_ = 0;
  double scatter_ = 0;
  double victim_growth_ = 0;
  double harm_ = 0;
  bool sampled_ = false;
};

// Returns the first suspect of the incident's victim, or nothing.
inline std::string first_suspect(const Figures& figures) {
  for (const Victim& victim : figures.victims) {
    if (victim.workload->path != Incident::kVictim || victim.suspects.empty()) continue;
    return victim.suspects.front().workload->path;
  }
  return "";
}

}  // namespace llc
