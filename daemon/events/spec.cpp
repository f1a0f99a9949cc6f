#include "events/spec.h"

#include <fmt/core.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <re2/re2.h>

#include <map>

#include "base/text.h"
#include "events/libpfm.h"
#include "events/modifiers.h"
#include "events/settings.h"

namespace llc {
namespace {

constexpr std::size_t kMaxSpecLength = 256;

using Codes = std::map<std::string, std::uint64_t>;

const Codes kHardwareNames{
    {"cycles", PERF_COUNT_HW_CPU_CYCLES},
    {"cpu-cycles", PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", PERF_COUNT_HW_INSTRUCTIONS},
    {"cache-references", PERF_COUNT_HW_CACHE_REFERENCES},
    {"cache-misses", PERF_COUNT_HW_CACHE_MISSES},
    {"branches", PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-instructions", PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-misses", PERF_COUNT_HW_BRANCH_MISSES},
    {"bus-cycles", PERF_COUNT_HW_BUS_CYCLES},
    {"stalled-cycles-frontend", PERF_COUNT_HW_STALLED_CYCLES_FRONTEND},
    {"idle-cycles-frontend", PERF_COUNT_HW_STALLED_CYCLES_FRONTEND},
    {"stalled-cycles-backend", PERF_COUNT_HW_STALLED_CYCLES_BACKEND},
    {"idle-cycles-backend", PERF_COUNT_HW_STALLED_CYCLES_BACKEND},
    {"ref-cycles", PERF_COUNT_HW_REF_CPU_CYCLES},
};

const Codes kSoftwareNames{
    {"cpu-clock", PERF_COUNT_SW_CPU_CLOCK},
    {"task-clock", PERF_COUNT_SW_TASK_CLOCK},
    {"page-faults", PERF_COUNT_SW_PAGE_FAULTS},
    {"faults", PERF_COUNT_SW_PAGE_FAULTS},
    {"minor-faults", PERF_COUNT_SW_PAGE_FAULTS_MIN},
    {"major-faults", PERF_COUNT_SW_PAGE_FAULTS_MAJ},
    {"context-switches", PERF_COUNT_SW_CONTEXT_SWITCHES},
    {"cs", PERF_COUNT_SW_CONTEXT_SWITCHES},
    {"cpu-migrations", PERF_COUNT_SW_CPU_MIGRATIONS},
    {"migrations", PERF_COUNT_SW_CPU_MIGRATIONS},
    {"alignment-faults", PERF_COUNT_SW_ALIGNMENT_FAULTS},
    {"emulation-faults", PERF_COUNT_SW_EMULATION_FAULTS},
};

const Codes kCacheNames{
    {"l1-dcache", PERF_COUNT_HW_CACHE_L1D}, {"l1-icache", PERF_COUNT_HW_CACHE_L1I},
    {"llc", PERF_COUNT_HW_CACHE_LL},        {"dtlb", PERF_COUNT_HW_CACHE_DTLB},
    {"itlb", PERF_COUNT_HW_CACHE_ITLB},     {"branch", PERF_COUNT_HW_CACHE_BPU},
    {"node", PERF_COUNT_HW_CACHE_NODE},
};

// In a cache event's code, the second byte is the operation and the third is 1 for misses.
const Codes kCacheOperations{
    {"loads", 0x00000},        {"load-misses", 0x10000}, {"stores", 0x00100},
    {"store-misses", 0x10100}, {"prefetches", 0x00200},  {"prefetch-misses", 0x10200},
};

std::optional<Encoding> fixed_encoding(const std::string& name) {
  if (kHardwareNames.contains(name)) return Encoding{PERF_TYPE_HARDWARE, kHardwareNames.at(name)};
  if (kSoftwareNames.contains(name)) return Encoding{PERF_TYPE_SOFTWARE, kSoftwareNames.at(name)};
  for (const auto& [cache, code] : kCacheNames) {
    if (!name.starts_with(cache + "-")) continue;
    const auto operation = kCacheOperations.find(name.substr(cache.size() + 1));
    if (operation == kCacheOperations.end()) continue;
    return Encoding{PERF_TYPE_HW_CACHE, code | operation->second};
  }
  static const RE2 kRaw("r(?:0x)?([0-9a-f]{1,16})");
  static const RE2 kBreakpoint("mem:(\\w+):x");
  std::string digits;
  if (RE2::FullMatch(name, kRaw, &digits)) {
    return Encoding{PERF_TYPE_RAW, *parse_integer<std::uint64_t>(digits, 16)};
  }
  if (RE2::FullMatch(name, kBreakpoint, &digits) && parse_number(digits)) {
    return Encoding{.type = PERF_TYPE_BREAKPOINT,
                    .config1 = *parse_number(digits),
                    .config2 = sizeof(long),
                    .breakpoint_type = HW_BREAKPOINT_X};
  }
  return std::nullopt;
}

Result<Spec> parse_unmodified(const std::string& text) {
  static const RE2 kSysfs("([a-z0-9_][a-z0-9_.-]*)/([^/]*)/");
  if (const auto encoding = fixed_encoding(text)) return Spec{.encoding = *encoding};
  std::string pmu;
  std::string terms;
  if (RE2::FullMatch(text, kSysfs, &pmu, &terms)) {
    auto parsed = parse_terms(terms);
    if (!parsed) return fail(parsed.error());
    return Spec{.kind = Spec::Kind::sysfs, .name = pmu, .terms = std::move(*parsed)};
  }
  if (libpfm_knows(text)) return Spec{.kind = Spec::Kind::library, .name = text};
  return fail(
      "expected a perf name such as cache-misses or LLC-loads, rNNNN, PMU/TERM=VALUE,.../, "
      "mem:ADDRESS:x or a libpfm4 name, which may end in :u, :k, :H or :G");
}

}  // namespace

Result<Spec> parse_spec(std::string_view text) {
  if (text.size() > kMaxSpecLength) {
    return fail(fmt::format("an event has at most {} characters", kMaxSpecLength));
  }
  const auto failure = [&](std::string_view why) {
    return fail(fmt::format("\"{}\" is not an event: {}", printable(text), why));
  };
  const auto [body, modifiers] = split_modifiers(text);
  auto spec = parse_unmodified(body);
  if (!spec) return failure(spec.error().message);
  if (const auto applied = apply_modifiers(modifiers, spec->encoding); !applied) {
    return failure(applied.error().message);
  }
  if (is_clock(spec->encoding) && !modifiers.empty()) {
    return failure("a clock counts idle time whatever its modifiers say, so leave them out");
  }
  return spec;
}

bool is_stand_in(const Encoding& encoding) {
  return encoding.type == PERF_TYPE_SOFTWARE || encoding.type == PERF_TYPE_BREAKPOINT;
}

bool is_clock(const Encoding& encoding) {
  return encoding.type == PERF_TYPE_SOFTWARE && (encoding.config == PERF_COUNT_SW_CPU_CLOCK ||
                                                 encoding.config == PERF_COUNT_SW_TASK_CLOCK);
}

Result<> check_spec(std::string_view spec) {
  const auto parsed = parse_spec(spec);
  if (!parsed) return fail(parsed.error());
  return {};
}

Result<std::string> check_main_event(std::string_view setting) {
  const auto [body, modifiers] = split_modifiers(setting);
  if (body != "auto" && body != "generic") {
    if (const auto checked = check_spec(setting); !checked) return fail(checked.error());
    return std::string(trim(setting));
  }
  Encoding unused;
  if (const auto applied = apply_modifiers(modifiers, unused); !applied) {
    return fail(applied.error());
  }
  return with_modifiers(body, modifiers);
}

}  // namespace llc
