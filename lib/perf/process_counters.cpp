#include "perf/process_counters.h"

#include <algorithm>

#include "events/pmu.h"

namespace llc {
namespace {

// A hybrid CPU needs one group for each kind of core, and a software event has one variant for all.
// The kernel refuses a kind without an online CPU. Kinds with the same codes would count twice.
std::vector<std::vector<Encoding>> encodings_by_kind(const EventGroup& events, const Paths& paths) {
  const Event& widest =
      *std::ranges::max_element(events, {}, [](const Event& one) { return one.variants.size(); });
  std::vector<std::vector<Encoding>> kinds;
  for (std::size_t kind = 0; kind < widest.variants.size(); ++kind) {
    const auto cpus = read_cpu_list(pmu_folder(paths, widest.variants[kind].pmu) + "/cpus");
    if (widest.variants.size() > 1 && cpus && cpus->empty()) continue;
    std::vector<Encoding> encodings;
    for (const Event& event : events) {
      encodings.push_back(event.variants[std::min(kind, event.variants.size() - 1)].encoding);
    }
    if (std::ranges::count(kinds, encodings) == 0) kinds.push_back(std::move(encodings));
  }
  return kinds;
}

}  // namespace

Result<> ProcessCounters::add(const EventGroup& events, const Open& open_group,
                              const Paths& paths) {
  std::vector<CounterGroup> opened;
  for (const std::vector<Encoding>& encodings : encodings_by_kind(events, paths)) {
    std::vector<GroupMember> members;
    members.reserve(encodings.size());
    for (const Encoding& encoding : encodings) members.push_back({encoding});
    auto fds = open_group(members);
    if (!fds) return fail(explain_open_failure(specs_of(events), fds.error().code, paths));
    opened.emplace_back(std::move(*fds), -1, events_.size());
  }
  std::ranges::move(opened, std::back_inserter(groups_));
  events_.insert(events_.end(), events.begin(), events.end());
  return {};
}

Result<> ProcessCounters::add_as_permitted(EventGroup events, const Open& open_group,
                                           const Paths& paths) {
  auto added = add(events, open_group, paths);
  if (added || added.error().code != EACCES) return added;

  // The paranoid level may forbid only counting in the kernel, so try again without that.
  for (Event& event : events) {
    const Encoding& encoding = event.variants.front().encoding;
    if (encoding.exclude_user) return added;
    if (!encoding.exclude_kernel) event.spec += ":u";
    for (Variant& variant : event.variants) variant.encoding.exclude_kernel = true;
  }
  const bool is_main_pair = events_.empty();
  added = add(events, open_group, paths);
  if (added && is_main_pair) {
    problems_.push_back({"only user code is counted",
                         "Run as root or with CAP_PERFMON to count the kernel's work too"});
  }
  return added;
}

Result<ProcessCounters> ProcessCounters::open(const Plan& plan, const Open& open_group,
                                              const Paths& paths) {
  ProcessCounters counters;
  const auto problems = TRY(open_first_pair(plan, [&](const EventGroup& pair) {
    return counters.add_as_permitted(pair, open_group, paths);
  }));
  counters.problems_.insert(counters.problems_.end(), problems.begin(), problems.end());
  for (const EventGroup& group : plan.optional) {
    const auto added = counters.add_as_permitted(group, open_group, paths);
    // Most CPUs lack some of the built-in events, so only an extra event's failure is reported.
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
