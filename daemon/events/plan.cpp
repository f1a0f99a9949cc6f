#include "events/plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "events/resolve.h"
#include "events/uncore.h"

namespace llc {
namespace {

constexpr SpecPair kGenericPair{"cache-references", "cache-misses"};

struct Wanted {
  std::string name;
  std::string_view spec;
};

Result<EventGroup> resolve_group(const std::vector<Wanted>& wanted, const Host& host) {
  EventGroup group;
  for (const auto& [name, spec] : wanted) {
    if (spec.empty()) return fail("no such event is known for this CPU");
    auto event = resolve_event(name, spec, host);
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
  for (const Wanted& event : wanted) missing.push_back({event.name, group.error()});
}

void plan_pairs(const EventSettings& settings, const Host& host, Plan& plan) {
  const auto choose = [](const std::string& configured, std::string_view automatic,
                         std::string_view generic) -> std::string_view {
    if (configured == "auto") return automatic;
    return configured == "generic" ? generic : configured;
  };
  std::vector<Wanted> previous;
  for (const SpecPair& pair :
       {host.row != nullptr ? host.row->last_level : kGenericPair, kGenericPair}) {
    const std::vector<Wanted> wanted{
        {"references", choose(settings.references, pair.references, kGenericPair.references)},
        {"misses", choose(settings.misses, pair.misses, kGenericPair.misses)}};
    if (std::ranges::equal(wanted, previous, {}, &Wanted::spec, &Wanted::spec)) return;
    add_group(wanted, host, plan.pairs, plan.missing);
    // Half of the generic pair beside a configured event would compare two caches.
    if (settings.references != "auto" || settings.misses != "auto") return;
    previous = wanted;
  }
}

void plan_operations(const Host& host, Plan& plan) {
  // For a CPU without a row, the kernel is asked.
  const CatalogueRow kernels{.loads = {"LLC-loads", "LLC-load-misses"},
                             .stores = {"LLC-stores", "LLC-store-misses"},
                             .prefetches = {"LLC-prefetches", "LLC-prefetch-misses"}};
  const CatalogueRow& row = host.row != nullptr ? *host.row : kernels;
  for (const auto& [operation, pair] : {std::pair<std::string, SpecPair>{"load", row.loads},
                                        {"store", row.stores},
                                        {"prefetch", row.prefetches}}) {
    add_group({{operation + "_references", pair.references}, {operation + "_misses", pair.misses}},
              host, plan.optional, plan.missing);
  }
}

void plan_bandwidth(const Host& host, Plan& plan) {
  add_group({{"access", host.row != nullptr ? host.row->access : ""}}, host, plan.optional,
            plan.missing);
  if (const auto dram = plan_dram(host)) {
    plan.uncore.insert(plan.uncore.end(), dram->begin(), dram->end());
  } else {
    for (const char* name : {"dram_read", "dram_write"}) {
      plan.missing.push_back({name, dram.error()});
    }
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

bool is_built_in_name(std::string_view name) {
  constexpr std::array kNames{"references",       "misses",          "instructions",
                              "cycles",           "load_references", "load_misses",
                              "store_references", "store_misses",    "prefetch_references",
                              "prefetch_misses",  "access",          "dram_read",
                              "dram_write"};
  return std::ranges::count(kNames, name) > 0;
}

Plan plan_events(const EventSettings& settings, const Paths& paths) {
  const Host host = read_host(paths);
  Plan plan{.cpu_model = host.model.text()};
  if (host.row != nullptr) plan.cpu_model = fmt::format("{} ({})", host.row->name, plan.cpu_model);
  plan_pairs(settings, host, plan);
  if (settings.efficiency) {
    add_group({{"instructions", "instructions"}, {"cycles", "cycles"}}, host, plan.optional,
              plan.missing);
  }
  if (settings.operations) plan_operations(host, plan);
  if (settings.bandwidth) plan_bandwidth(host, plan);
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
