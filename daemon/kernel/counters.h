#pragma once

#include <list>
#include <map>
#include <optional>
#include <vector>

#include "events/plan.h"
#include "events/topology.h"
#include "kernel/engine.h"

namespace llc {

// The planned events, kept open on every online CPU.
class Counters {
 public:
  // The period that an event starts with; 0 to count without sampling.
  using FirstPeriod = std::function<std::uint64_t(const Event&)>;

  // Opens the first pair, and each optional group, that opens on all of `cpus`.
  static Result<Counters> open(const Plan& plan, const CpuList& cpus, FirstPeriod first_period,
                               OpenGroup open_group, const Paths& paths);

  const std::vector<Event>& events() const { return events_; }
  const std::vector<MissingEvent>& missing() const { return missing_; }
  const Topology& topology() const { return topology_; }
  CpuList attached() const;

  // Why the best pair is not in use, which other cache this one counts, and why a CPU is
  // unattached.
  std::vector<Error> problems() const;

  Result<> start(Engine& engine);

  // What each CPU counted since the last call. Dead counters are closed.
  std::vector<CpuTick> read(Engine& engine);

  // Attaches those of `cpus` that are not.
  void follow(const CpuList& cpus, Engine& engine);

 private:
  Result<CounterGroup> open_on(const EventGroup& events, std::size_t first_event, int cpu) const;
  Result<> add_everywhere(const EventGroup& events, const CpuList& cpus);
  Result<> reattach(int cpu, Engine& engine);

  FirstPeriod first_period_;
  OpenGroup open_group_;
  Paths paths_;
  std::vector<EventGroup> groups_;
  std::vector<Event> events_;
  std::vector<MissingEvent> missing_;
  std::map<int, std::list<CounterGroup>> by_cpu_;  // the main pair first
  CpuList followed_;
  Topology topology_;
  std::vector<Error> warnings_;
  std::optional<Error> unattached_;
};

// How many descriptors the plan takes at most, with every CPU of the host online.
std::size_t descriptors_for(const Plan& plan, const Paths& paths);

// The CPUs that are plugged in, online or not.
std::size_t present_cpus(const Paths& paths);

}  // namespace llc
