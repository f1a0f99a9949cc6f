#include "kernel/counters.h"

#include <fmt/core.h>

#include <algorithm>

namespace llc {

Result<Counters> Counters::open(const Plan& plan, const CpuList& cpus, FirstPeriod first_period,
                                OpenGroup open_group, const Paths& paths) {
  if (cpus.empty()) return fail("no CPU is online", "Check --path.sysfs");
  Counters counters;
  counters.first_period_ = std::move(first_period);
  counters.open_group_ = std::move(open_group);
  counters.paths_ = paths;
  counters.followed_ = cpus;
  counters.topology_ = read_topology(paths);
  std::ranges::remove_copy_if(plan.missing, std::back_inserter(counters.missing_),
                              &MissingEvent::is_of_pair);
  const auto warnings = open_first_pair(
      plan, [&](const EventGroup& pair) { return counters.add_everywhere(pair, cpus); });
  if (!warnings) return fail(warnings.error());
  counters.warnings_ = *warnings;
  for (const EventGroup& group : plan.optional) {
    const auto added = counters.add_everywhere(group, cpus);
    if (added) continue;
    for (const Event& event : group) counters.missing_.push_back({event.name, added.error()});
  }
  return counters;
}

Result<CounterGroup> Counters::open_on(const EventGroup& events, std::size_t first_event,
                                       int cpu) const {
  std::vector<GroupMember> members;
  for (const Event& event : events) {
    const auto encoding = encoding_on(event, cpu, paths_);
    if (!encoding) return fail(encoding.error());
    members.push_back({*encoding, first_period_(event)});
  }
  auto fds = open_group_(members, cpu);
  if (fds) return CounterGroup(std::move(*fds), cpu, first_event);
  return fail(explain_open_failure(fmt::format("{} on CPU {}", specs_of(events), cpu),
                                   fds.error().code, paths_));
}

// An event that some CPUs lack would give totals that look whole and are not.
Result<> Counters::add_everywhere(const EventGroup& events, const CpuList& cpus) {
  std::vector<CounterGroup> opened;
  for (const int cpu : cpus) {
    auto group = open_on(events, events_.size(), cpu);
    if (!group) return fail(group.error());
    opened.push_back(std::move(*group));
  }
  for (CounterGroup& group : opened) by_cpu_[group.cpu()].push_back(std::move(group));
  groups_.push_back(events);
  events_.insert(events_.end(), events.begin(), events.end());
  return {};
}

CpuList Counters::attached() const {
  CpuList cpus;
  for (const auto& entry : by_cpu_) cpus.push_back(entry.first);
  return cpus;
}

std::vector<Error> Counters::problems() const {
  std::vector<Error> found = warnings_;
  if (unattached_) found.push_back(*unattached_);
  return found;
}

Result<> Counters::start(Engine& engine) {
  for (const auto& entry : by_cpu_) {
    for (const CounterGroup& group : entry.second) {
      if (auto attached = engine.attach(group); !attached) return attached;
    }
  }
  return {};
}

std::vector<CpuTick> Counters::read(Engine& engine) {
  std::vector<CpuTick> ticks;
  ticks.reserve(by_cpu_.size());
  for (auto entry = by_cpu_.begin(); entry != by_cpu_.end();) {
    auto& [cpu, groups] = *entry;
    CpuTick tick{.cpu = cpu, .events = std::vector<EventTick>(events_.size())};
    const auto place = std::ranges::lower_bound(topology_.cpus, cpu, {}, &CpuPlace::cpu);
    if (place != topology_.cpus.end() && place->cpu == cpu) tick.cache_id = place->cache_id;

    bool alive = true;
    for (CounterGroup& group : groups) {
      const auto members = std::span(tick.events).subspan(group.first_event(), group.size());
      if (!group.advance(members) && group.first_event() == kReferences) alive = false;
      engine.complete(group, members);
    }
    if (tick.events[kReferences].enabled.count() > 0) ticks.push_back(std::move(tick));
    if (alive) {
      ++entry;
      continue;
    }
    for (const CounterGroup& group : groups) engine.detach(group);
    entry = by_cpu_.erase(entry);
  }
  return ticks;
}

Result<> Counters::reattach(int cpu, Engine& engine) {
  std::list<CounterGroup> groups;
  std::size_t first_event = 0;
  for (const EventGroup& events : groups_) {
    auto attached = open_on(events, first_event, cpu).and_then([&](CounterGroup group) {
      return engine.attach(groups.emplace_back(std::move(group))).or_else([&](const Error&) {
        engine.detach(groups.back());
        groups.pop_back();
      });
    });
    // An optional group that fails shows as starved on this CPU.
    if (!attached && first_event == kReferences) return attached;
    first_event += events.size();
  }
  by_cpu_[cpu] = std::move(groups);
  return {};
}

void Counters::follow(const CpuList& cpus, Engine& engine) {
  unattached_.reset();
  for (const int cpu : cpus) {
    if (by_cpu_.contains(cpu)) continue;
    if (const auto attached = reattach(cpu, engine); !attached) unattached_ = attached.error();
  }
  if (cpus != std::exchange(followed_, cpus)) topology_ = read_topology(paths_);
}

std::size_t present_cpus(const Paths& paths) {
  return read_cpu_list(paths.sysfs + "/devices/system/cpu/present")
      .value_or(online_cpus(paths.sysfs).value_or(CpuList{}))
      .size();
}

std::size_t descriptors_for(const Plan& plan, const Paths& paths) {
  std::size_t per_cpu = kMaxGroupSize;
  for (const EventGroup& group : plan.optional) per_cpu += group.size();
  std::size_t count = per_cpu * present_cpus(paths);
  for (const UncoreEvent& event : plan.uncore) count += event.counters.size();
  return count;
}

}  // namespace llc
