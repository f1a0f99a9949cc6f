#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "events/event.h"
#include "events/pmu.h"

namespace llc {

// An event as perf would be told it, taken apart without looking at the host.
struct Spec {
  enum class Kind {
    fixed,    // the kernel's own names, raw codes and breakpoints: `encoding` says it all
    sysfs,    // PMU/TERMS/
    library,  // a name that libpfm4 knows
  };
  Kind kind = Kind::fixed;
  Encoding encoding;  // of every kind, the :u and :k modifiers
  std::string name;   // the PMU's, or libpfm4's
  std::vector<Term> terms;
};

Result<Spec> parse_spec(std::string_view text);

// Software events and breakpoints stand in for cache events in tests and demonstrations.
bool is_stand_in(const Encoding& encoding);

// cpu-clock and task-clock, which count nanoseconds.
bool is_clock(const Encoding& encoding);

}  // namespace llc
