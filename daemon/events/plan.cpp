#include "events/plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "events/resolve.h"
#include "events/uncore.h"

namespace llc {
namespace {

struct Wanted {
  Role role;
  std::string_view spec;

  bool operator==(const Wanted&) const = default;
};

Result<EventGroup> resolve_group(const std::vector<Wanted>& wanted, const Host& host) {
  EventGroup group;
  for (const auto& [role, spec] : wanted) {
    if (spec.empty()) return fail("no such event is known for this CPU");
    auto event = resolve_event(name_of(role), spec, host);
    if (!event) return fail(event.error());
    group.push_back(std::move(*event));
  }
  return group;
}

void add_group(const std::vector<Wanted>& wanted, const Host& host, std::vector<EventGroup>& groups,
               std::vector<MissingEvent>& missing) {
  auto group = resolve_group(wanted, host);
  if (group) {
    groups.push_back(std::move(*group));
    return;
  }
  for (const Wanted& event : wanted) {
    missing.push_back({std::string(name_of(event.role)), group.error()});
  }
}

// What events.references or events.misses asks for.
Wanted configured(Role role, const std::string& setting, const Host& host) {
  if (setting == "auto") return {role, spec_of(role, host.row)};
  if (setting == "generic") return {role, row_of(role).spec};
  return {role, setting};
}

void plan_pairs(const EventSettings& settings, const Host& host, Plan& plan) {
  const std::vector best{configured(Role::references, settings.references, host),
                         configured(Role::misses, settings.misses, host)};
  add_group(best, host, plan.pairs, plan.missing);

  // A configured event has no fallback, since a generic event beside it could count another cache.
  if (settings.references != "auto" || settings.misses != "auto") return;
  const std::vector<Wanted> generic{{Role::references, row_of(Role::references).spec},
                                    {Role::misses, row_of(Role::misses).spec}};
  if (generic != best) add_group(generic, host, plan.pairs, plan.missing);
}

bool is_enabled(const RoleRow& row, const EventSettings& settings) {
  return row.enabled_by == nullptr || settings.*(row.enabled_by->field);
}

void plan_optional_groups(const EventSettings& settings, const Host& host, Plan& plan) {
  std::vector<std::vector<Wanted>> groups;
  for (const RoleRow& row : kRoles) {
    const bool in_main_pair = row.role == Role::references || row.role == Role::misses;
    if (in_main_pair || row.placement == Placement::uncore || !is_enabled(row, settings)) continue;
    if (row.placement == Placement::leader) groups.emplace_back();
    groups.back().push_back({row.role, spec_of(row.role, host.row)});
  }
  for (const auto& group : groups) add_group(group, host, plan.optional, plan.missing);
}

void plan_memory_controllers(const Host& host, Plan& plan) {
  const auto dram = plan_dram(host);
  if (dram) {
    plan.uncore.insert(plan.uncore.end(), dram->begin(), dram->end());
    return;
  }
  for (const Role role : {Role::dram_read, Role::dram_write}) {
    plan.missing.push_back({std::string(name_of(role)), dram.error()});
  }
}

Result<> plan_extra(const std::string& name, const std::string& spec, const Host& host,
                    Plan& plan) {
  const auto parsed = parse_spec(spec);
  if (parsed && is_uncore(*parsed, host)) {
    return plan_uncore(name, spec, host).map([&](const auto& event) {
      plan.uncore.push_back(event);
    });
  }
  return resolve_event(name, spec, host).map([&](Event event) {
    event.extra = true;
    plan.optional.push_back({std::move(event)});
  });
}

}  // namespace

Plan plan_events(const EventSettings& settings, const Paths& paths) {
  const Host host = read_host(paths);
  Plan plan{.cpu_model = host.model.text()};
  if (host.row != nullptr) plan.cpu_model = fmt::format("{} ({})", host.row->name, plan.cpu_model);
  plan_pairs(settings, host, plan);
  plan_optional_groups(settings, host, plan);
  if (is_enabled(row_of(Role::dram_read), settings)) plan_memory_controllers(host, plan);
  for (const auto& [name, spec] : settings.extra) {
    const auto planned = plan_extra(name, spec, host, plan);
    if (!planned) plan.missing.push_back({name, planned.error()});
  }
  return plan;
}

Result<std::vector<Error>> open_first_pair(const Plan& plan,
                                           const std::function<Result<>(const EventGroup&)>& open) {
  std::optional<Error> failure;
  const auto unplanned = std::ranges::find_if(plan.missing, &MissingEvent::is_of_pair);
  if (unplanned != plan.missing.end()) failure = unplanned->reason;
  for (const EventGroup& pair : plan.pairs) {
    if (const auto opened = open(pair); !opened) {
      failure = opened.error();
      continue;
    }
    std::vector<Error> warnings;
    if (failure) {
      warnings.push_back({"using the generic events: " + failure->message, failure->remedy});
    }
    if (const auto warning = level_warning(pair.front(), pair.back())) warnings.push_back(*warning);
    return warnings;
  }
  return fail(*failure);
}

}  // namespace llc
