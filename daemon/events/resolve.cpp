#include "events/resolve.h"

#include <fmt/core.h>
#include <linux/perf_event.h>

#include <algorithm>

#include "events/libpfm.h"
#include "events/pace.h"

namespace llc {
namespace {

// Without a PMU's type in it, an event would open on the first kind of core alone.
std::vector<Variant> on_every_core(const Encoding& encoding, const Host& host) {
  if (encoding.type == PERF_TYPE_SOFTWARE) return {{"software", encoding}};
  if (encoding.type == PERF_TYPE_BREAKPOINT) return {{"breakpoint", encoding}};
  if (host.cores.empty()) return {{"cpu", encoding}};
  std::vector<Variant> variants;
  for (const Pmu& pmu : host.cores) {
    Encoding own = encoding;
    // Arm's driver picks the PMU by the CPU, and before Linux 6.6 refuses a type in the code.
    if (host.cores.size() > 1 && host.model.vendor != Vendor::arm) {
      if (own.type == PERF_TYPE_RAW) {
        own.type = pmu.type;
      } else {
        own.config |= std::uint64_t{pmu.type} << 32;
      }
    }
    variants.push_back({pmu.name, own});
  }
  return variants;
}

// "cpu" stands for the cores' PMUs, whatever they are called here.
Result<std::vector<Variant>> from_sysfs(const Spec& spec, const Host& host) {
  std::vector<Variant> variants;
  for (const Pmu& pmu : spec.name == "cpu" ? host.cores : find_pmus(host.paths, spec.name)) {
    const auto encoding = pmu.encode(spec.terms);
    if (!encoding) return fail(encoding.error());
    variants.push_back({pmu.name, *encoding});
  }
  if (variants.empty()) return fail("this host has no PMU named " + spec.name);
  return variants;
}

Result<std::vector<Variant>> variants_of(const Spec& spec, const Host& host) {
  if (spec.kind == Spec::Kind::fixed) return on_every_core(spec.encoding, host);
  if (spec.kind == Spec::Kind::sysfs) return from_sysfs(spec, host);
  if (host.cores.size() > 1) {
    return fail("libpfm4 encodes for one kind of core, and this CPU has several",
                "Use cpu/TERM=VALUE,.../ or one of perf's names");
  }
  return libpfm_encode(spec.name).map([&](const Encoding& e) { return on_every_core(e, host); });
}

Level level_of_raw(std::uint64_t config, const Host& host) {
  // Intel's architectural LONGEST_LAT_CACHE, which the generic pair stands for.
  if (host.model.vendor == Vendor::intel && (config == 0x4f2e || config == 0x412e)) {
    return Level::l3;
  }
  const std::string spec = fmt::format("r{:x}", config);
  const bool listed = host.row != nullptr && (spec == spec_of(Role::references, host.row) ||
                                              spec == spec_of(Role::misses, host.row));
  return listed ? host.row->level : Level::unknown;
}

Level level_of(const Encoding& encoding, const Host& host) {
  if (is_stand_in(encoding)) return Level::stand_in;
  const std::uint64_t code = encoding.config & 0xff;
  if (encoding.type == PERF_TYPE_HARDWARE) {
    const bool cache = code == PERF_COUNT_HW_CACHE_REFERENCES || code == PERF_COUNT_HW_CACHE_MISSES;
    return cache ? generic_level(host.model.vendor) : Level::unknown;
  }
  if (encoding.type != PERF_TYPE_HW_CACHE) return level_of_raw(encoding.config, host);
  if (code == PERF_COUNT_HW_CACHE_L1D) return Level::l1d;
  if (code != PERF_COUNT_HW_CACHE_LL) return Level::unknown;
  if (host.model.vendor == Vendor::arm) return Level::system;
  return host.model.vendor == Vendor::intel ? Level::l3 : Level::unknown;
}

// Intel's events count the last cache that a core has, and some small cores have no L3.
bool a_core_lacks_l3(const Topology& topology) {
  if (topology.caches.empty()) return false;
  return topology.caches.front().level < 3 ||
         std::ranges::any_of(topology.cpus, [](const CpuPlace& cpu) { return !cpu.cache_id; });
}

}  // namespace

Host read_host(const Paths& paths) {
  const CpuModel model = read_cpu_model(paths);
  return {paths, model, find_row(model), core_pmus(paths), read_topology(paths)};
}

bool is_uncore(const Spec& spec, const Host& host) {
  return spec.kind == Spec::Kind::sysfs && spec.name != "cpu" && spec.name != "software" &&
         std::ranges::count(host.cores, spec.name, &Pmu::name) == 0 &&
         !find_pmus(host.paths, spec.name).empty();
}

Result<Event> resolve_event(std::string_view name, std::string_view spec, const Host& host) {
  const auto parsed = parse_spec(spec);
  if (!parsed) return fail(parsed.error());
  if (is_uncore(*parsed, host)) {
    return fail(fmt::format("{} is an uncore event, which cannot be charged to tasks", spec),
                "List it under events.extra");
  }
  auto variants = variants_of(*parsed, host);
  if (!variants) {
    return fail(fmt::format("cannot use {}: {}", spec, variants.error().message),
                variants.error().remedy);
  }
  for (Variant& variant : *variants) {
    variant.encoding.exclude_user |= parsed->encoding.exclude_user;
    variant.encoding.exclude_kernel |= parsed->encoding.exclude_kernel;
  }
  const Encoding first = variants->front().encoding;
  Level level = level_of(first, host);
  if (level == Level::l3 && host.model.vendor == Vendor::intel && a_core_lacks_l3(host.topology)) {
    level = Level::l2;
  }
  const Pace pace = pace_of(first, host.model.vendor);
  return Event{.name = std::string(name),
               .spec = std::string(spec),
               .level = level,
               .min_period = pace.min_period,
               .peak_rate = pace.peak_rate,
               .counts_every_cycle = pace.counts_every_cycle,
               .variants = std::move(*variants)};
}

}  // namespace llc
