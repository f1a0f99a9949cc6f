#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/paths.h"
#include "base/result.h"

namespace llc {

// Which cache an event counts. The levels are in order, from the most useful to the least.
enum class Level { l3, system, l2, l1d, unknown, stand_in };

// The value of the `level` label, such as "l3" or "stand-in".
std::string_view level_name(Level level);
inline bool is_last_level(Level level) { return level == Level::l3 || level == Level::system; }

// The fields of perf_event_attr that say what to count. A breakpoint's address and length are
// config1 and config2, as in the kernel's union.
struct Encoding {
  std::uint32_t type = 0;
  std::uint64_t config = 0;
  std::uint64_t config1 = 0;
  std::uint64_t config2 = 0;
  std::uint32_t breakpoint_type = 0;
  bool exclude_user = false;
  bool exclude_kernel = false;
  bool exclude_guest = false;
  bool exclude_host = false;

  bool operator==(const Encoding&) const = default;
};

// How one PMU encodes an event. A hybrid CPU has one PMU for each kind of core.
struct Variant {
  std::string pmu;  // The PMU's name under /sys/bus/event_source/devices.
  Encoding encoding;
};

// An event that is counted on every CPU and charged to tasks.
struct Event {
  std::string name;  // The value of the `event` label.
  std::string spec;  // The event in perf's notation, such as "cache-misses".
  Level level = Level::unknown;
  // The automatic sampling period is never shorter than this.
  std::uint64_t min_period = 1;
  // One CPU is assumed to make at most this many events a second. It is 0 where no limit is known.
  double peak_rate = 0;
  // This is true for instructions and cycles, which a busy CPU counts all the time.
  bool counts_every_cycle = false;
  // This is true if the level depends on the firmware, so that only a measurement can tell it.
  bool level_needs_probe = false;
  // These misses leave out prefetched lines, which the catalogue counts with another event.
  bool needs_prefetch_misses = false;
  bool extra = false;  // It comes from events.extra.
  std::vector<Variant> variants;
  // This counts the same without a counter of the PMU, but cannot interrupt.
  std::optional<Encoding> free_running;
  // It counts nothing, and keeps the place of references or misses on a host that lacks them.
  bool is_placeholder = false;

  bool is_hardware() const;

  // The names of the PMUs that count it, joined by commas.
  std::string pmus() const;
};

// A pair is only as good as the worse of its two events.
inline Level pair_level(const Event& references, const Event& misses) {
  return std::max(references.level, misses.level);
}

// The problem to report if these references and misses are not those of the last-level cache.
std::optional<Error> level_problem(const Event& references, const Event& misses);

// Events that are scheduled together, so that their ratio holds under multiplexing.
using EventGroup = std::vector<Event>;

// The encoding for `cpu`. A PMU lists only its online CPUs, so this reads sysfs at each call.
Result<Encoding> encoding_on(const Event& event, int cpu, const Paths& paths);

}  // namespace llc
