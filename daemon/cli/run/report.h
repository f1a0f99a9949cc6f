#pragma once

#include <optional>
#include <string>
#include <vector>

#include "events/event.h"
#include "export/json.h"

namespace llc {

// What was counted for one command.
struct RunCounts {
  struct Counted {
    Event event;
    std::optional<double> count;  // corrected for multiplexing; empty if it never ran
    double running_ratio = 0;
  };
  std::vector<Counted> events;  // references and misses first
  double seconds = 0;
  std::optional<std::uint64_t> line_bytes;
};

// The figures that follow from the counts; null where an event is lacking.
Json run_figures(const RunCounts& counts);

// The same for people, without the nulls.
std::string run_text(const Json& figures);

}  // namespace llc
