#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/cpu_list.h"
#include "base/paths.h"
#include "base/result.h"
#include "events/event.h"
#include "events/roles.h"
#include "events/settings.h"

namespace llc {

// An event that was asked for and that this host cannot count.
struct MissingEvent {
  std::string name;
  Error reason;

  bool is_of_pair() const {
    return name == name_of(Role::references) || name == name_of(Role::misses);
  }
};

// An event of a PMU outside the cores. It is opened once on each reader CPU, and never sampled.
struct UncoreEvent {
  std::string name;  // the extra event's name, or "dram_read" or "dram_write"
  std::string spec;
  std::string pmu;        // without a box number: "uncore_imc"
  std::string direction;  // "read" or "write" for DRAM traffic; empty for an extra event
  double scale = 1;       // bytes per count for DRAM traffic, else the event's own scale

  // One box, read through one CPU. The counters of a socket add up.
  struct Counter {
    Encoding encoding;
    int cpu = 0;
    int socket = 0;
  };
  std::vector<Counter> counters;
};

// What to open on this host, worked out from sysfs and procfs alone.
struct Plan {
  std::string cpu_model;  // for people: the catalogue's row, or the model's numbers

  // Choices for {references, misses}, best first; use the first that opens. Empty if a configured
  // spec does not exist here, and then `missing` says why.
  std::vector<EventGroup> pairs;

  // The other groups of kRoles that are switched on, and then each extra event alone.
  std::vector<EventGroup> optional;

  std::vector<UncoreEvent> uncore;
  std::vector<MissingEvent> missing;
};

Plan plan_events(const EventSettings& settings, const Paths& paths);

// Tries the pairs in turn. Returns the warnings that go with the one that opened: why it is not the
// best, and which other cache it counts.
Result<std::vector<Error>> open_first_pair(const Plan& plan,
                                           const std::function<Result<>(const EventGroup&)>& open);

}  // namespace llc
