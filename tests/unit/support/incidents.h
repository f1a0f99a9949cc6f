#pragma once

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "incidents/detector.h"
#include "model/model.h"

// Simulated incidents on a host with two caches. No real cache is involved: the victim's misses
// and cycles are formulas of the culprit's activity, with a lag, saturation and noise.
namespace llc {

class SimulatedIncident {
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
  SimulatedIncident(unsigned seed, bool sampled)
      : kind(static_cast<Kind>(std::min<unsigned>(seed % 8, self_inflicted))),
        random_(seed),
        sampled_(sampled) {
    onset_ = between(2400, 2460);
    usual_ratio_ = between(0.7, 0.98);
    depth_ = between(0.2, 0.55);
    lag_ = between(0.3, 3);
    scatter_ = between(0.005, 0.04);
    actors_.push_back({.name = kVictim, .references = spread(1e6, 2e7)});
    choose_prices();
    add_culprit();
    add_sibling();
    add_bystanders();
  }

  struct Verdict {
    std::string last_suspect;  // the victim's first suspect at the end
    bool ever_named = false;   // The victim had a suspect in some minute, or in an ended incident.
  };

  // Feeds the incident to a model and a detector, and looks each minute as a scrape would.
  Verdict judge() {
    Model model({.limits = {.processes = 0, .programs = 0}, .instructions_event = kInstructions},
                kEvents, {});
    Detector detector({});
    Verdict verdict;
    for (int second = 1; second <= minutes_ * 60; ++second) {
      for (const Incident& ended : detector.add(add_tick(model, second))) {
        verdict.ever_named |= !first_suspect({&ended, 1}).empty();
      }
      if (second % 60 != 0) continue;
      verdict.last_suspect = first_suspect(detector.findings().open);
      verdict.ever_named |= !verdict.last_suspect.empty();
    }
    return verdict;
  }

  // The culprit's cgroup at the end, or nothing if the victim changed by itself.
  std::string culprit() const { return kind == self_inflicted ? "" : actors_[1].workload->path; }

  const Kind kind;

 private:
  static constexpr double kForever = 1e9;
  static constexpr std::size_t kInstructions = 2;
  static constexpr std::size_t kCycles = 3;
  static constexpr std::size_t kEvents = 4;

  // A phase multiplies the victim's references per instruction, and its cycles per instruction.
  struct Phase {
    double references = 1;
    double cycles = 1;
  };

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

  static std::string first_suspect(std::span<const Incident> incidents) {
    for (const Incident& incident : incidents) {
      if (incident.workload->path != kVictim || incident.suspects.empty()) continue;
      return incident.suspects.front().workload->path;
    }
    return "";
  }

  // At full harm the victim loses 15 to 50% of its time. Half of the victims have three phases.
  void choose_prices() {
    base_cycles_ = between(0.4, 1.5);
    miss_cycles_ = between(20, 90);
    const double cost = between(0.15, 0.5);
    references_per_instruction_ = base_cycles_ * cost / (1 - cost) / (depth_ * miss_cycles_);
    if (coin()) return;
    phases_.push_back({spread(0.3, 0.6), spread(0.6, 1.8)});
    phases_.push_back({spread(1.6, 3), spread(0.6, 1.8)});
    phase_seconds_ = spread(3, 120);
  }

  // The sibling shares the victim's core, and slows it down without missing much. It comes and goes
  // on a third of the hosts. It is also the true cause of a third of the falls without a culprit.
  void add_sibling() {
    Actor sibling{.name = "/sibling.service",
                  .references = actors_[0].references * spread(0.01, 0.3),
                  .miss_ratio = between(0.01, 0.1)};
    if (kind == self_inflicted && between(0, 3) < 1) {
      sibling.start = onset_;
      sibling_cost_ = between(0.15, 0.35);
      depth_ = victim_growth_ = 0;
    } else if (between(0, 3) < 1) {
      sibling.period = spread(4, 600);
      sibling.duty = between(0.2, 0.7);
      sibling.start = -between(0, sibling.period);
      sibling_cost_ = between(0.03, 0.15);
    }
    actors_.push_back(sibling);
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
    for (const char* name : {"/ps.service", "/logger.service", "/gzip.service"}) {
      Actor& job = add(name, 0.002, 0.03);
      job.period = spread(2, 60);
      job.duty = between(1, 2) / job.period;
      job.start = -between(0, job.period);
    }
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

  // Returns the references, misses, instructions and cycles of an actor in one second.
  std::array<double, kEvents> act(Actor& actor, int second) {
    // Each load wanders by about 15% over minutes, and by 10% from second to second.
    actor.wander += 0.02 * noise() - 0.01 * actor.wander;
    const double load = actor.level(second) * std::exp(actor.wander + 0.1 * noise());
    const double instructions = actor.references * load / references_per_instruction_;
    double references = actor.references * load * (1 + 0.02 * noise());
    double miss_ratio = actor.miss_ratio + actor.suffers * depth_ * harm_;
    double busy_cycles = instructions * base_cycles_;
    double miss_cycles = miss_cycles_;
    double sharing = 1;
    if (actor.name == kVictim) {
      if (between(0, phase_seconds_) < 1) phase_ = random_() % phases_.size();
      const Phase& phase = phases_[phase_];
      references *= phase.references * (1 + victim_growth_ * harm_);
      busy_cycles *= phase.cycles;
      miss_cycles *= phase.cycles / phase.references;  // The harm costs as much in each phase.
      miss_ratio = 1 - usual_ratio_ + depth_ * harm_ + scatter_ * noise();
      sharing = 1 / (1 - sibling_cost_ * actors_[2].level(second));
    }
    const double misses = references * std::clamp(miss_ratio, 0.001, 1.0);
    const double cycles = (busy_cycles + misses * miss_cycles) * sharing * (1 + 0.02 * noise());
    return {references, misses, instructions, cycles};
  }

  Interval add_tick(Model& model, int second) {
    constexpr Duration kSecond = std::chrono::seconds(1);
    const Actor& culprit = actors_[1];
    const double pressure = (culprit.level(second) - culprit.idle_level) / (1 - culprit.idle_level);
    const double saturated = 1.5 * pressure / (pressure + 0.5);
    harm_ += (saturated - harm_) * (1 - std::exp(-1 / lag_));

    Tick tick{.end = Time{} + second * kSecond,
              .length = kSecond,
              .unix_end = static_cast<double>(second),
              .events = kEvents};
    std::vector<WorkloadPtr> workloads;
    for (Actor& actor : actors_) {
      const auto index = static_cast<std::uint32_t>(tick.cpus.size());
      tick.cpus.push_back(
          {static_cast<int>(index), actor.cache,
           std::vector(kEvents, EventTick{.enabled = kSecond, .running = kSecond})});
      const auto counts = act(actor, second);
      // The CPUs' clock is such that the victim keeps about half a CPU busy.
      if (index == 0 && second == 1) cycles_per_second_ = 2 * counts[kCycles];
      if (counts[kReferences] < 1) continue;
      name_run(actor, second);
      tick.tasks.push_back({index, static_cast<std::uint32_t>(workloads.size()), index + 1});
      workloads.push_back(actor.workload);
      for (std::size_t event = 0; event < kEvents; ++event) count(tick, event, counts[event]);
      tick.busy_seconds = tick.busy_seconds.value_or(0) + counts[kCycles] / cycles_per_second_;
    }
    return model.add(tick, workloads).value_or(Interval{});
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
  bool sampled_;
  std::vector<Actor> actors_;  // The victim, the culprit and the sibling come first.
  std::vector<Phase> phases_{Phase{}};
  std::size_t phase_ = 0;
  double phase_seconds_ = kForever;
  double base_cycles_ = 0;  // per instruction, without the misses
  double miss_cycles_ = 0;
  double references_per_instruction_ = 0;
  double cycles_per_second_ = 0;
  double sibling_cost_ = 0;
  int minutes_ = 0;
  double onset_ = 0;
  double usual_ratio_ = 0;
  double depth_ = 0;
  double lag_ = 0;
  double scatter_ = 0;
  double victim_growth_ = 0;
  double harm_ = 0;
};

}  // namespace llc
