#pragma once

#include <span>

#include "base/cpu_list.h"
#include "events/topology.h"
#include "model/tick.h"

namespace llc {

// Counters that take turns with other events of the whole host lose the same share of time on each
// CPU, whichever task runs, and scaling makes up for that. The events of a task or a cgroup push
// them out only while that task runs, and scaling would give its events to its neighbours. So this
// marks the counters that lost more or less time than the others as displaced.
void mark_displaced(std::span<CpuTick> cpus, const Topology& topology, const CpuList& tickless);

}  // namespace llc
