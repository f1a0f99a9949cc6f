#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "events/plan.h"
#include "events/resolve.h"

namespace llc {

// An extra event on every box of its PMU.
Result<UncoreEvent> plan_uncore(const std::string& name, const std::string& spec, const Host& host);

// The reads and the writes of this host's memory controllers.
Result<std::vector<UncoreEvent>> plan_dram(const Host& host);

}  // namespace llc
