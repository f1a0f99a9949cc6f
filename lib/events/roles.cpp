#include "events/roles.h"

namespace llc {

std::vector<std::size_t> events_in_bytes_family(std::string_view family,
                                                std::span<const Event> events) {
  std::vector<std::size_t> positions;
  for (const RoleRow& row : kRoles) {
    if (row.bytes_family != family) continue;
    const auto event = std::ranges::find(events, row.name, &Event::name);
    if (event == events.end()) continue;
    if (row.role == Role::misses && !is_last_level(event->level)) return {};
    const std::string_view prefetches = name_of(Role::l2_prefetch_misses);
    if (event->needs_prefetch_misses && std::ranges::count(events, prefetches, &Event::name) == 0) {
      return {};
    }
    positions.push_back(event - events.begin());
  }
  return positions;
}

std::optional<std::size_t> l2_prefetch_position(std::span<const Event> events) {
  const RoleRow& row = row_of(Role::l2_prefetch_misses);
  for (const std::size_t position : events_in_bytes_family(row.bytes_family, events)) {
    if (events[position].name == row.name) return position;
  }
  return std::nullopt;
}

std::optional<std::size_t> instructions_position(std::span<const Event> events) {
  for (std::size_t i = 0; i + 1 < events.size(); ++i) {
    const bool pair = events[i].name == name_of(Role::instructions) &&
                      events[i + 1].name == name_of(Role::cycles);
    if (pair) return i;
  }
  return std::nullopt;
}

}  // namespace llc
