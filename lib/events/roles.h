#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "events/event.h"
#include "events/settings.h"

// The table of built-in events. The plan, the configuration, the page and `run` all read it.
//
// To add an event, add its role and its row here, its family to export/families.h, and a line to
// docs/metrics.md. If its code differs between CPUs, the codes go into events/catalogue.cpp.
namespace llc {

// What a built-in event is counted for. The roles are in the order of the rows of kRoles.
enum class Role {
  references,
  misses,
  instructions,
  cycles,
  load_references,
  load_misses,
  store_references,
  store_misses,
  prefetch_references,
  prefetch_misses,
  access,
  l2_prefetch_misses,
  dram_read,
  dram_write,
};

// How an event is opened.
enum class Placement {
  leader,  // It starts a group on each CPU.
  member,  // It joins the group of the row above, so that the two always count at the same time.
  uncore,  // It is counted in the memory controllers, and cannot be charged to tasks.
};

// A key in the `events` section of the configuration that turns some roles on or off.
struct EventSwitch {
  std::string_view key;
  bool EventSettings::* field;
};

inline constexpr EventSwitch kEfficiency{"efficiency", &EventSettings::efficiency};
inline constexpr EventSwitch kOperations{"operations", &EventSettings::operations};
inline constexpr EventSwitch kBandwidth{"bandwidth", &EventSettings::bandwidth};

struct RoleRow {
  Role role;
  std::string_view name;  // The `event` label, and the event's name in `check` and `run`.
  Placement placement;
  const EventSwitch* enabled_by;  // Without a switch, it is on where the CPU has it.
  std::string_view spec;          // The catalogue may replace this for a CPU. Empty means none.
  std::string_view family;        // This metric family shows the count, if any does.
  std::string_view label;         // This value tells apart the roles that share a family.
  std::string_view bytes_family;  // The count, times the size of a cache line, adds to this family.
};

// clang-format off
inline constexpr auto kRoles = std::to_array<RoleRow>({
  {Role::references, "references", Placement::leader, nullptr, "cache-references", "llc_SCOPE_references_total"},
  {Role::misses, "misses", Placement::member, nullptr, "cache-misses", "llc_SCOPE_misses_total", "", "llc_SCOPE_fill_bytes_total"},
  {Role::instructions, "instructions", Placement::leader, &kEfficiency, "instructions", "llc_SCOPE_instructions_total"},
  {Role::cycles, "cycles", Placement::member, &kEfficiency, "cycles", "llc_SCOPE_cycles_total"},
  {Role::load_references, "load_references", Placement::leader, &kOperations, "LLC-loads", "llc_SCOPE_operation_references_total", "load"},
  {Role::load_misses, "load_misses", Placement::member, &kOperations, "LLC-load-misses", "llc_SCOPE_operation_misses_total", "load"},
  {Role::store_references, "store_references", Placement::leader, &kOperations, "LLC-stores", "llc_SCOPE_operation_references_total", "store"},
  {Role::store_misses, "store_misses", Placement::member, &kOperations, "LLC-store-misses", "llc_SCOPE_operation_misses_total", "store"},
  {Role::prefetch_references, "prefetch_references", Placement::leader, &kOperations, "LLC-prefetches", "llc_SCOPE_operation_references_total", "prefetch"},
  {Role::prefetch_misses, "prefetch_misses", Placement::member, &kOperations, "LLC-prefetch-misses", "llc_SCOPE_operation_misses_total", "prefetch"},
  {Role::access, "access", Placement::leader, &kBandwidth, "", "", "", "llc_SCOPE_access_bytes_total"},
  {Role::l2_prefetch_misses, "l2_prefetch_misses", Placement::leader, nullptr, "", "", "", "llc_SCOPE_fill_bytes_total"},
  {Role::dram_read, "dram_read", Placement::uncore, &kBandwidth, "", "llc_dram_bytes_total", "read"},
  {Role::dram_write, "dram_write", Placement::uncore, &kBandwidth, "", "llc_dram_bytes_total", "write"},
});
// clang-format on

constexpr const RoleRow& row_of(Role role) { return kRoles.at(static_cast<std::size_t>(role)); }
constexpr std::string_view name_of(Role role) { return row_of(role).name; }

static_assert(std::ranges::all_of(kRoles,
                                  [](const RoleRow& row) { return &row_of(row.role) == &row; }),
              "The rows of kRoles must be in the order of the enumeration Role.");

// An extra event cannot take the name of a built-in one.
constexpr bool is_built_in_name(std::string_view name) {
  return std::ranges::count(kRoles, name, &RoleRow::name) > 0;
}

// The positions in `events` of those whose cache lines add up to a family of bytes. There are none
// if the sum would be wrong, as fill bytes are when the misses are not those of the last level, or
// lack their prefetches.
std::vector<std::size_t> events_in_bytes_family(std::string_view family,
                                                std::span<const Event> events);

// The position in `events` of the L2 prefetch misses, if they are open and add to the misses. On
// Zen 2 to 4 the misses leave out prefetched lines, which are most of a streaming program's.
std::optional<std::size_t> l2_prefetch_position(std::span<const Event> events);

// The position in `events` of the instructions, if they and the cycles are open. The cycles come
// next.
std::optional<std::size_t> instructions_position(std::span<const Event> events);

// The BPF programs have room for this many events on each CPU. No CPU has an event for every role,
// so the built-in events leave room for all of events.extra. A plan never holds more than this.
constexpr std::size_t kMaxCoreEvents = 20;

}  // namespace llc
