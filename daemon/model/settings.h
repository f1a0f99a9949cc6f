#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "base/duration.h"

namespace llc {

// The `limits` section of the configuration.
struct Limits {
  std::size_t processes = 50;
  std::size_t cgroups = 200;
  std::size_t cgroups_per_cache = 20;
  std::size_t resctrl_groups = 32;
  Duration retention = std::chrono::minutes(5);
  std::size_t programs = 30;

  bool operator==(const Limits&) const = default;
};

struct ModelSettings {
  Duration interval = std::chrono::seconds(1);
  // The windows are in ascending order, without repeats, and none is shorter than the interval.
  std::vector<Duration> windows{std::chrono::seconds(10), std::chrono::minutes(1),
                                std::chrono::minutes(5)};
  Limits limits;
  // Where the L2 prefetch misses are among a tick's events, on CPUs whose misses leave them out.
  std::optional<std::size_t> l2_prefetch_event;
  // Where the instructions are, if they are counted. The cycles come next.
  std::optional<std::size_t> instructions_event;
  bool has_stand_ins = true;  // If not, references that stay at 0 show that the host has none.

  Duration longest_window() const { return windows.empty() ? Duration{} : windows.back(); }
  bool operator==(const ModelSettings&) const = default;
};

}  // namespace llc
