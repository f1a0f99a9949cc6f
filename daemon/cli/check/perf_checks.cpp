#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/cpu_list.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/check/checks.h"
#include "events/catalogue.h"
#include "events/spec.h"

namespace llc {
namespace {

std::optional<Check> sample_rate_check(const Paths& paths) {
  constexpr std::int64_t kDefaultRate = 100'000;
  const auto rate = read_integer(paths.procfs + "/sys/kernel/perf_event_max_sample_rate");
  if (!rate) return std::nullopt;
  const std::string detail = fmt::format("kernel.perf_event_max_sample_rate is {}", *rate);
  if (*rate >= kDefaultRate) return Check{"sample_rate", Check::Status::ok, detail};
  return Check{"sample_rate", Check::Status::warn,
               fmt::format("{}, below its default of {}", detail, kDefaultRate),
               fmt::format("The kernel lowers this limit for the whole host when any program's "
                           "samples take too long, and never raises it again. A low limit makes "
                           "sampling coarser. To restore it, run sysctl "
                           "kernel.perf_event_max_sample_rate={}",
                           kDefaultRate)};
}

std::optional<Check> tickless_check(const Paths& paths, Mode mode) {
  // Without tickless CPUs the file is missing, is empty, or says "(null)".
  const auto cpus = read_cpu_list(paths.sysfs + "/devices/system/cpu/nohz_full");
  if (!cpus || cpus->empty()) return std::nullopt;
  const std::string detail = "these CPUs are tickless (nohz_full): " + format_cpu_list(*cpus);
  if (mode != Mode::sample) {
    return Check{"tickless", Check::Status::ok,
                 detail +
                     ". They are never sampled. To spare them one interrupt a second too, list "
                     "them in cpus.exclude"};
  }
  return Check{"tickless", Check::Status::warn, detail,
               "On a tickless CPU the kernel throttles sampling even at low rates, and the events "
               "of those moments are lost. Set mode: auto, which never samples such a CPU"};
}

// The fault came with Linux 6.19 and was copied into 6.18.2. It is in the x86 driver only.
bool crashes_on_throttling(const std::string& release) {
  using Version = std::array<int, 3>;
  Version version{};
  auto& [major, minor, patch] = version;
  if (!RE2::PartialMatch(release, R"(^(\d+)\.(\d+)\.(\d+))", &major, &minor, &patch)) return false;
  const bool in_6_18 = version >= Version{6, 18, 2} && version < Version{6, 18, 20};
  const bool in_6_19 = version >= Version{6, 19, 0} && version < Version{6, 19, 10};
  return in_6_18 || in_6_19;
}

std::optional<Check> throttling_crash_check(const Paths& paths) {
  const std::string release = read_value(paths.procfs + "/sys/kernel/osrelease").value_or("");
  if (read_cpu_model(paths).vendor == Vendor::arm) return std::nullopt;
  if (!crashes_on_throttling(release)) return std::nullopt;
  return Check{"throttling", Check::Status::warn,
               fmt::format("Linux {} can crash when it throttles a group of sampling events "
                           "(CVE-2026-23435), unless your distribution has added the fix",
                           printable(release)),
               "Upgrade to Linux 6.18.20, 6.19.10 or later. Until then, set mode: count, which is "
               "never throttled"};
}

bool has_mediated_pmu(const Paths& paths) {
  for (const char* module : {"kvm_intel", "kvm_amd"}) {
    const std::string parameter =
        fmt::format("{}/module/{}/parameters/enable_mediated_pmu", paths.sysfs, module);
    if (read_value(parameter) == "Y") return true;
  }
  return false;
}

std::optional<Check> mediated_pmu_check(const Paths& paths, const Plan& plan) {
  if (!has_mediated_pmu(paths)) return std::nullopt;
  std::vector<std::string> counting_in_guests;
  std::vector<EventGroup> groups = plan.optional;
  if (!plan.pairs.empty()) groups.insert(groups.begin(), plan.pairs.front());
  for (const EventGroup& group : groups) {
    for (const Event& event : group) {
      const Encoding& encoding = event.variants.front().encoding;
      if (is_stand_in(encoding) || encoding.exclude_guest) continue;
      counting_in_guests.push_back(event.name);
    }
  }
  if (counting_in_guests.empty()) {
    return Check{"kvm", Check::Status::ok,
                 "KVM's mediated PMU is on, and no event counts inside virtual machines"};
  }
  return Check{"kvm", Check::Status::warn,
               fmt::format("KVM's mediated PMU is on, so virtual machines that have a PMU cannot "
                           "start while these events are open: {}",
                           fmt::join(counting_in_guests, ", ")),
               "Set events.references and events.misses to auto:H, and add :H to each extra event. "
               "The work inside virtual machines is then not counted"};
}

}  // namespace

std::vector<Check> perf_checks(const Config& config, const Plan& plan) {
  std::vector<Check> checks;
  const auto add = [&](const std::optional<Check>& check) {
    if (check) checks.push_back(*check);
  };
  add(sample_rate_check(config.paths));
  add(tickless_check(config.paths, config.collection.mode));
  if (config.collection.mode != Mode::count) add(throttling_crash_check(config.paths));
  add(mediated_pmu_check(config.paths, plan));
  return checks;
}

}  // namespace llc
