#include "kernel/process_counters.h"

#include <algorithm>

namespace llc {

Result<> ProcessCounters::add(const EventGroup& events, int pid, const Paths& paths) {
  std::vector<CounterGroup> opened;
  const std::size_t kinds = std::max(events.front().variants.size(), events.back().variants.size());
  for (std::size_t kind = 0; kind < kinds; ++kind) {
    std::vector<GroupMember> members;
    for (const Event& event : events) {
      members.push_back({event.variants[std::min(kind, event.variants.size() - 1)].encoding});
    }
    auto fds = open_on_process(members, pid);
    if (!fds) return fail(explain_open_failure(specs_of(events), fds.error().code, paths));
    opened.emplace_back(std::move(*fds), -1, events_.size());
  }
  std::ranges::move(opened, std::back_inserter(groups_));
  events_.insert(events_.end(), events.begin(), events.end());
  return {};
}

Result<> ProcessCounters::add_any(EventGroup events, int pid, const Paths& paths) {
  auto added = add(events, pid, paths);
  if (added || added.error().code != EACCES) return added;
  for (Event& event : events) {
    if (event.variants.front().encoding.exclude_user) return added;
    if (!event.variants.front().encoding.exclude_kernel) event.spec += ":u";
    for (Variant& variant : event.variants) variant.encoding.exclude_kernel = true;
  }
  return add(events, pid, paths).map([&] {
    if (events_.size() > events.size()) return;
    problems_.push_back({"only user code is counted",
                         "Run as root or with CAP_PERFMON to count the kernel's work too"});
  });
}

Result<ProcessCounters> ProcessCounters::open(const Plan& plan, int pid, const Paths& paths) {
  ProcessCounters counters;
  const auto warnings = open_first_pair(
      plan, [&](const EventGroup& pair) { return counters.add_any(pair, pid, paths); });
  if (!warnings) return fail(warnings.error());
  counters.problems_.insert(counters.problems_.end(), warnings->begin(), warnings->end());
  for (const EventGroup& group : plan.optional) {
    const auto added = counters.add_any(group, pid, paths);
    if (!added && group.front().extra) counters.problems_.push_back(added.error());
  }
  return counters;
}

std::vector<EventTick> ProcessCounters::read() {
  std::vector<EventTick> ticks(events_.size());
  for (CounterGroup& group : groups_) {
    std::array<EventTick, kMaxGroupSize> members{};
    group.advance(members);
    // Each kind of core's counter runs only while the process is on that kind.
    for (std::size_t member = 0; member < group.size(); ++member) {
      EventTick& tick = ticks[group.first_event() + member];
      tick.count += members[member].count;
      tick.enabled = std::max(tick.enabled, members[member].enabled);
      tick.running = std::min(tick.running + members[member].running, tick.enabled);
    }
  }
  return ticks;
}

}  // namespace llc
