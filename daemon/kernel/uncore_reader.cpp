#include "kernel/uncore_reader.h"

#include <algorithm>
#include <set>

namespace llc {

UncoreReader::UncoreReader(const std::vector<UncoreEvent>& events, OpenGroup open_group,
                           const Paths& paths)
    : open_group_(std::move(open_group)) {
  for (const UncoreEvent& event : events) {
    Open open{event};
    for (const auto& counter : event.counters) {
      auto group = start(counter);
      if (!group) {
        missing_.push_back(
            {event.name, explain_open_failure(event.spec, group.error().code, paths)});
        break;
      }
      open.groups.emplace_back(std::move(*group));
    }
    if (open.groups.size() == event.counters.size()) open_.push_back(std::move(open));
  }
}

Result<CounterGroup> UncoreReader::start(const UncoreEvent::Counter& counter) const {
  const std::array members{GroupMember{counter.encoding}};
  return open_group_(members, counter.cpu).map([&](std::vector<Fd> fds) {
    CounterGroup group(std::move(fds), counter.cpu, 0);
    std::ignore = group.enable();  // one that does not start shows as dead
    return group;
  });
}

// The kernel moves a socket's counters to a surviving CPU. Only those of a whole socket, or of a
// per-CPU PMU, die, and they are opened again when their CPU is back.
UncoreFigures UncoreReader::advance(Open& open) const {
  const UncoreEvent& event = open.event;
  UncoreFigures figures{event.name, event.spec, event.pmu, event.direction};
  std::set<int> starved;
  for (std::size_t i = 0; i < event.counters.size(); ++i) {
    auto& group = open.groups[i];
    const int socket = event.counters[i].socket;
    EventTick tick;
    if (!group || !group->advance({&tick, 1})) {
      group.reset();
      if (auto fresh = start(event.counters[i])) group = std::move(*fresh);
      continue;
    }
    figures.running_ratio = std::min(figures.running_ratio.value_or(1), tick.running_ratio());
    if (tick.reliable()) {
      open.by_socket[socket] += *tick.scaled(tick.count) * event.scale;
      figures.by_socket[socket] = open.by_socket[socket];
    } else {
      starved.insert(socket);
    }
  }
  for (const int socket : starved) figures.by_socket.erase(socket);
  return figures;
}

std::vector<UncoreFigures> UncoreReader::read() {
  std::vector<UncoreFigures> all;
  all.reserve(open_.size());
  for (Open& open : open_) all.push_back(advance(open));
  return all;
}

}  // namespace llc
