#include "events/plan.h"

#include <fmt/core.h>
#include <linux/perf_event.h>

#include <algorithm>

#include "events/hazards.h"
#include "events/modifiers.h"
#include "events/resolve.h"
#include "events/uncore.h"

namespace llc {
namespace {

// A role, and the spec that is to fill it. The spec is empty if this CPU has no such event.
struct Wanted {
  Role role;
  std::string spec;

  bool operator==(const Wanted&) const = default;
};

Result<EventGroup> resolve_group(const std::vector<Wanted>& wanted, const Host& host) {
  EventGroup group;
  for (const auto& [role, spec] : wanted) {
    if (spec.empty()) return fail("no such event is known for this CPU");
    auto event = TRY(resolve_event(name_of(role), spec, host));
    group.push_back(std::move(event));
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

bool is_automatic(const std::string& setting) { return split_modifiers(setting).body == "auto"; }

// What events.references and events.misses ask for. Without a row, `auto` means `generic`.
std::vector<Wanted> main_pair(const EventSettings& settings, const CatalogueRow* row) {
  const auto wanted = [&](Role role, const std::string& setting) -> Wanted {
    const auto [body, modifiers] = split_modifiers(setting);
    if (body == "auto") return {role, with_modifiers(spec_of(role, row), modifiers)};
    if (body == "generic") return {role, with_modifiers(row_of(role).spec, modifiers)};
    return {role, setting};
  };
  return {wanted(Role::references, settings.references), wanted(Role::misses, settings.misses)};
}

void plan_pairs(const EventSettings& settings, const Host& host, Plan& plan) {
  const std::vector<Wanted> best = main_pair(settings, host.row);
  add_group(best, host, plan.pairs, plan.missing);
  const auto is_named = [](const std::string& setting) {
    return !is_automatic(setting) && split_modifiers(setting).body != "generic";
  };
  plan.has_configured_pair =
      !host.cores.empty() && (is_named(settings.references) || is_named(settings.misses));

  // A configured event has no fallback, since a generic event beside it could count another cache.
  if (!is_automatic(settings.references) || !is_automatic(settings.misses)) return;
  const std::vector<Wanted> generic = main_pair(settings, nullptr);
  if (generic != best) add_group(generic, host, plan.pairs, plan.missing);
}

bool is_enabled(const RoleRow& row, const EventSettings& settings, const Host& host) {
  if (row.enabled_by != nullptr) return settings.*(row.enabled_by->field);
  // A role without a switch completes the catalogue's own misses, so it would not suit any others.
  return is_automatic(settings.misses) && !spec_of(row.role, host.row).empty();
}

// The modifiers of the misses that another built-in event takes over. All of them follow :H and :G,
// so that one setting keeps every counter out of virtual machines. An event that is added to the
// misses follows :u and :k too.
std::string inherited_modifiers(const RoleRow& row, const EventSettings& settings) {
  std::string modifiers = split_modifiers(settings.misses).modifiers;
  if (row.bytes_family != row_of(Role::misses).bytes_family) {
    std::erase_if(modifiers, [](char letter) { return letter != 'H' && letter != 'G'; });
  }
  return modifiers;
}

void plan_optional_groups(const EventSettings& settings, const Host& host, Plan& plan) {
  std::vector<std::vector<Wanted>> groups;
  for (const RoleRow& row : kRoles) {
    const bool in_main_pair = row.role == Role::references || row.role == Role::misses;
    if (in_main_pair || row.placement == Placement::uncore) continue;
    if (!is_enabled(row, settings, host)) continue;
    if (row.placement == Placement::leader) groups.emplace_back();
    groups.back().push_back({row.role, with_modifiers(spec_of(row.role, host.row),
                                                      inherited_modifiers(row, settings))});
  }
  for (const auto& group : groups) add_group(group, host, plan.optional, plan.missing);
  if (!plan.pairs.empty()) {
    plan.pairs.front().back().needs_prefetch_misses =
        is_enabled(row_of(Role::l2_prefetch_misses), settings, host);
  }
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
    auto event = TRY(plan_uncore(name, spec, host));
    plan.uncore.push_back(std::move(event));
    return {};
  }
  auto event = TRY(resolve_event(name, spec, host));
  event.extra = true;
  plan.optional.push_back({std::move(event)});
  return {};
}

// Moves the groups for which the BPF programs have no room to the missing events.
void keep_to_event_limit(Plan& plan) {
  std::size_t events = 2;  // The references and the misses come first.
  std::vector<EventGroup> kept;
  for (EventGroup& group : plan.optional) {
    if (events + group.size() <= kMaxCoreEvents) {
      events += group.size();
      kept.push_back(std::move(group));
      continue;
    }
    const Error reason{fmt::format("at most {} events can be open on a CPU", kMaxCoreEvents),
                       "Remove an event from events.extra"};
    for (const Event& event : group) plan.missing.push_back({event.name, reason});
  }
  plan.optional = std::move(kept);
}

std::vector<Event*> core_events(Plan& plan) {
  std::vector<Event*> events;
  for (auto* groups : {&plan.pairs, &plan.optional}) {
    for (EventGroup& group : *groups) {
      for (Event& event : group) events.push_back(&event);
    }
  }
  return events;
}

std::vector<Event*> events_to_probe(Plan& plan) {
  std::vector<Event*> events = core_events(plan);
  std::erase_if(events, [](const Event* event) { return !event->level_needs_probe; });
  return events;
}

// An event that the user has given :G stays as it is.
void keep_out_of_guests(Plan& plan) {
  for (Event* event : core_events(plan)) {
    const auto [body, modifiers] = split_modifiers(event->spec);
    if (!event->is_hardware() || modifiers.find_first_of("GH") != std::string::npos) continue;
    event->spec += modifiers.empty() ? ":H" : "H";
    for (Variant& variant : event->variants) variant.encoding.exclude_guest = true;
  }
}

// The msr PMU cannot leave out guests or the kernel. Beside stand-ins there is no PMU to spare.
void plan_free_running_events(const Host& host, Plan& plan) {
  const std::vector<Pmu> msr = find_pmus(host.paths, "msr");
  if (msr.empty() || host.cores.empty()) return;
  if (!plan.pairs.empty() && !plan.pairs[0][0].is_hardware()) return;
  for (Event* event : core_events(plan)) {
    for (const auto& [role, name] :
         {std::pair(Role::instructions, "irperf"), {Role::cycles, "aperf"}}) {
      const bool is_plain = event->name == name_of(role) && event->spec == row_of(role).spec;
      if (!is_plain || !msr.front().has_event(name)) continue;
      if (const auto encoding = msr.front().encode({{name}})) event->free_running = *encoding;
    }
  }
}

CpuList cpus_without_l3(const Host& host) {
  CpuList cpus;
  if (host.model.vendor != Vendor::intel || host.topology.deepest_level != 3) return cpus;
  for (const CpuPlace& place : host.topology.cpus) {
    if (!place.cache_id) cpus.push_back(place.cpu);
  }
  return cpus;
}

void plan_level_probe(const Host& host, Plan& plan) {
  if (events_to_probe(plan).empty()) return;
  const auto last_level = resolve_event("last_level_reads", "LLC-loads", host);
  const auto l2 = resolve_event("l2_accesses", "r16", host);  // Arm calls it L2D_CACHE.
  if (last_level && l2) plan.level_probe = {*last_level, *l2};
}

}  // namespace

Plan plan_events(const EventSettings& settings, const Paths& paths) {
  const Host host = read_host(paths);
  Plan plan{.cpu_model = host.model.text()};
  if (host.row != nullptr) plan.cpu_model = fmt::format("{} ({})", host.row->name, plan.cpu_model);
  plan_pairs(settings, host, plan);
  plan_optional_groups(settings, host, plan);
  if (is_enabled(row_of(Role::dram_read), settings, host)) plan_memory_controllers(host, plan);
  for (const auto& [name, spec] : settings.extra) {
    const auto planned = plan_extra(name, spec, host, plan);
    if (!planned) plan.missing.push_back({name, planned.error()});
  }
  keep_to_event_limit(plan);
  plan_level_probe(host, plan);
  if (has_mediated_pmu(paths)) keep_out_of_guests(plan);
  plan_free_running_events(host, plan);
  plan.cpus_without_l3 = cpus_without_l3(host);
  return plan;
}

void set_probed_level(Plan& plan, Level level) {
  for (Event* event : events_to_probe(plan)) event->level = level;
}

std::optional<Error> Plan::why_cache_events_lack() const {
  const auto event = std::ranges::find_if(missing, &MissingEvent::is_of_pair);
  return event == missing.end() ? std::nullopt : std::optional(event->reason);
}

void do_without_cache_events(Plan& plan, const Error& reason) {
  const Encoding nothing{.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY};
  std::erase_if(plan.missing, std::mem_fn(&MissingEvent::is_of_pair));
  plan.pairs.assign(1, {});
  for (const Role role : {Role::references, Role::misses}) {
    const std::string name(name_of(role));
    plan.missing.push_back({name, reason});
    plan.pairs[0].push_back({.name = name,
                             .spec = "none",
                             .variants = {{"software", nothing}},
                             .is_placeholder = true});
  }
}

Result<std::vector<Error>> open_first_pair(const Plan& plan,
                                           const std::function<Result<>(const EventGroup&)>& open) {
  std::optional<Error> failure = plan.why_cache_events_lack();
  for (const EventGroup& pair : plan.pairs) {
    if (const auto opened = open(pair); !opened) {
      failure = opened.error();
      continue;
    }
    std::vector<Error> problems;
    if (plan.lacks_cache_events()) return problems;
    if (failure) {
      problems.push_back({"using the generic events: " + failure->message, failure->remedy});
    }
    if (const auto problem = level_problem(pair.front(), pair.back())) problems.push_back(*problem);
    return problems;
  }
  return fail(*failure);
}

}  // namespace llc
