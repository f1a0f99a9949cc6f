#include "events/resolve.h"

#include <fmt/core.h>
#include <linux/perf_event.h>

#include <algorithm>

#include "base/kernel_version.h"
#include "events/level.h"
#include "events/libpfm.h"
#include "events/pace.h"

namespace llc {
namespace {

// On a hybrid CPU, an event must name a PMU's type, or it opens on the first kind of core only.
std::vector<Variant> on_every_core(const Encoding& encoding, const Host& host) {
  if (encoding.type == PERF_TYPE_SOFTWARE) return {{"software", encoding}};
  if (encoding.type == PERF_TYPE_BREAKPOINT) return {{"breakpoint", encoding}};
  if (host.cores.empty()) return {{"cpu", encoding}};
  // Before Linux 6.6, Arm's driver refuses one of the kernel's own codes that names a PMU. It finds
  // the PMU from the CPU, and gives a task's events to the first.
  const bool takes_pmu_in_code =
      host.model.vendor != Vendor::arm || kernel_version(host.paths) >= KernelVersion{6, 6, 0};
  std::vector<Variant> variants;
  for (const Pmu& pmu : host.cores) {
    Encoding own = encoding;
    if (host.cores.size() > 1 && own.type == PERF_TYPE_RAW) {
      own.type = pmu.type;
    } else if (host.cores.size() > 1 && takes_pmu_in_code) {
      own.config |= std::uint64_t{pmu.type} << 32;
    }
    variants.push_back({pmu.name, own});
  }
  return variants;
}

// In a spec, "cpu" stands for the cores' PMUs, whatever they are called on this host.
Result<std::vector<Variant>> from_sysfs(const Spec& spec, const Host& host) {
  std::vector<Variant> variants;
  for (const Pmu& pmu : spec.name == "cpu" ? host.cores : find_pmus(host.paths, spec.name)) {
    const auto encoding = TRY(pmu.encode(spec.terms));
    variants.push_back({pmu.name, encoding});
  }
  if (variants.empty()) {
    const bool amd_uncore = spec.name.starts_with("amd_") && host.model.vendor == Vendor::amd;
    return fail(
        "this host has no PMU named " + spec.name,
        amd_uncore ? "Load its driver with modprobe amd_uncore, and restart the daemon" : "");
  }
  return variants;
}

Result<std::vector<Variant>> variants_of(const Spec& spec, const Host& host) {
  if (spec.kind == Spec::Kind::fixed) return on_every_core(spec.encoding, host);
  if (spec.kind == Spec::Kind::sysfs) return from_sysfs(spec, host);
  // libpfm4 knows some of the names in sysfs too, but not every CPU that has them.
  const auto has_it = [&](const Pmu& pmu) { return pmu.has_event(spec.name); };
  if (is_sysfs_name(spec.name) && !host.cores.empty() && std::ranges::all_of(host.cores, has_it)) {
    return from_sysfs({.name = "cpu", .terms = {{spec.name}}}, host);
  }
  if (!libpfm_knows(spec.name)) return fail("this host has no such event", kUnknownNameAdvice);
  if (host.cores.size() > 1) {
    return fail("libpfm4 encodes for one kind of core, and this CPU has several",
                "Use cpu/TERM=VALUE,.../ or one of perf's names");
  }
  const auto encoding = TRY(libpfm_encode(spec.name));
  return on_every_core(encoding, host);
}

void add_exclusions(const Encoding& from, Encoding& to) {
  to.exclude_user |= from.exclude_user;
  to.exclude_kernel |= from.exclude_kernel;
  to.exclude_guest |= from.exclude_guest;
  to.exclude_host |= from.exclude_host;
}

}  // namespace

Host read_host(const Paths& paths) {
  const CpuModel model = read_cpu_model(paths);
  return {paths, model, find_row(model), core_pmus(paths), read_topology(paths)};
}

bool is_uncore(const Spec& spec, const Host& host) {
  if (spec.kind != Spec::Kind::sysfs || spec.name == "cpu" || spec.name == "software") return false;
  const bool is_core_pmu = std::ranges::count(host.cores, spec.name, &Pmu::name) > 0;
  return !is_core_pmu && !find_pmus(host.paths, spec.name).empty();
}

Result<Event> resolve_event(std::string_view name, std::string_view spec, const Host& host) {
  const auto parsed = TRY(parse_spec(spec));
  if (is_uncore(parsed, host)) {
    return fail(fmt::format("{} is an uncore event, which cannot be charged to tasks", spec),
                "List it under events.extra");
  }
  auto variants = variants_of(parsed, host);
  if (!variants) {
    return fail(fmt::format("cannot use {}: {}", spec, variants.error().message),
                variants.error().remedy);
  }
  for (Variant& variant : *variants) add_exclusions(parsed.encoding, variant.encoding);
  const Encoding first = variants->front().encoding;
  const Pace pace = pace_of(first, host.model.vendor);
  return Event{.name = std::string(name),
               .spec = std::string(spec),
               .level = level_of(first, host),
               .min_period = pace.min_period,
               .peak_rate = pace.peak_rate,
               .counts_every_cycle = pace.counts_every_cycle,
               .level_needs_probe = level_needs_probe(first, host),
               .variants = std::move(*variants)};
}

}  // namespace llc
