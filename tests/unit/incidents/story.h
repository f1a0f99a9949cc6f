#pragma once

#include <gmock/gmock.h>

#include <map>
#include <random>
#include <string>
#include <vector>

#include "incidents/detector.h"

namespace llc {

// One second of a workload. By default it runs a billion instructions at 0.6 cycles each.
struct Load {
  std::string cgroup;
  double references = 1e7;
  double hit_ratio = 0.95;
  int cache = 0;
  double instructions = 1e9;
  double busy_cycles = 0.55;  // per instruction, without the misses
  double miss_cycles = 100;
  double prefetch_misses = 0;
  bool measured = true;

  double misses() const { return references * (1 - hit_ratio); }
  double cycles() const { return instructions * busy_cycles + misses() * miss_cycles; }

  // The same work at another rate.
  Load times(double factor) const {
    Load scaled = *this;
    scaled.references *= factor;
    scaled.instructions *= factor;
    return scaled;
  }
};

inline const Load kWell{"/web"};
inline const Load kHurt{.cgroup = "/web", .hit_ratio = 0.75};
constexpr double kHurtCost = 0.25;
inline const Load kBatch{"/batch", 2e7, 0.3};

// Feeds a detector exact intervals of a second each.
class Story {
 public:
  explicit Story(IncidentSettings settings = {}) : detector(settings) {}

  // /web has been well for ten minutes beside these neighbours.
  static Story after_calm(std::vector<Load> neighbours = {}) {
    Story story;
    neighbours.push_back(kWell);
    story.pass(600, neighbours);
    return story;
  }

  void pass(int seconds, const std::vector<Load>& loads) {
    for (int i = 0; i < seconds; ++i) {
      Interval interval{.end = ++now, .seconds = 1};
      for (const Load& load : loads) interval.rows.push_back(usage_of(load));
      for (Incident& incident : detector.add(interval)) ended.push_back(std::move(incident));
    }
  }

  Usage usage_of(const Load& load) {
    WorkloadPtr& workload = workloads[load.cgroup];
    if (!workload) workload = std::make_shared<const Workload>(Workload{.path = load.cgroup});
    Usage usage{workload, load.cache, {load.references}, {load.misses()}, has_cycles};
    usage.l2_prefetch_misses = load.prefetch_misses;
    if (has_cycles) {
      usage.instructions.value = load.instructions;
      usage.cycles.value = load.cycles();
    }
    if (!load.measured) usage.forget_counts();
    return usage;
  }

  std::vector<Incident> open() const { return detector.findings().open; }
  std::size_t incidents() const { return open().size() + ended.size(); }

  std::optional<Incident> incident(const std::string& cgroup = "/web") const {
    for (const Incident& one : open()) {
      if (one.workload->path == cgroup) return one;
    }
    return std::nullopt;
  }

  std::vector<std::string> suspects(const std::string& cgroup = "/web") const {
    std::vector<std::string> paths;
    for (const Suspect& suspect : incident(cgroup).value_or(Incident{}).suspects) {
      paths.push_back(suspect.workload->path);
    }
    return paths;
  }

  Detector detector;
  std::map<std::string, WorkloadPtr> workloads;
  std::vector<Incident> ended;
  double now = 0;
  bool has_cycles = true;
};

}  // namespace llc
