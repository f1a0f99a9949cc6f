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

}  // namespace llc
