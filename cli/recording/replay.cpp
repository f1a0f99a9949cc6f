#include "recording/replay.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "incidents/detector.h"
#include "workloads/filters.h"

namespace llc {
namespace {

// The detector blames a workload's own work if no neighbour's misses rose as much. That says
// nothing where the neighbours were not counted, or are a part of the workload.
void doubt_own_causes(Replay& result, const ReadOptions& options) {
  const bool is_one_host =
      result.workloads.size() == 1 && result.workloads[0].workload->path == "/";
  if (result.traits.covers_host && !is_one_host) return;
  bool has_doubted = false;
  for (Incident& incident : result.incidents) {
    if (incident.cause != Cause::own) continue;
    incident.cause = Cause::unknown;
    has_doubted = true;
  }
  if (!has_doubted) return;
  options.warn({"some causes are unknown, because the recording does not show all the neighbours",
                "Give perf's --for-each-cgroup the root as well as the workloads"});
}

void doubt_swapped_counts(Replay& result, const ReadOptions& options) {
  constexpr double kSigmasOfExcess = 3;
  std::unordered_set<std::string_view> swapped;
  for (const WorkloadTotals& total : result.workloads) {
    if (total.excess_misses() <= kSigmasOfExcess * std::sqrt(total.variance)) continue;
    if (swapped.empty()) {
      options.warn({excerpt(total.workload->name()) +
                        " has more misses than references, so it and any like it have no hit ratio",
                    "See whether the two are swapped"});
    }
    swapped.insert(total.workload->path);
  }
  for (Incident& incident : result.incidents) {
    if (!swapped.contains(incident.workload->path)) continue;
    incident.hit_ratio.reset();
    incident.usual_hit_ratio.reset();
  }
}

void warn_of_gaps(const Replay& result, const ReadOptions& options) {
  const auto first = std::ranges::find_if(result.workloads, &WorkloadTotals::has_gaps);
  if (first == result.workloads.end()) return;
  options.warn({excerpt(first->workload->name()) +
                " was not counted in some intervals, so the totals of it and of any like it are "
                "too low"});
}

void warn_of_idle_ignores(const Replay& result, const ReadOptions& options) {
  for (std::size_t i = 0; i < options.cgroups.ignore.size(); ++i) {
    const Filters only({.exclude = {options.cgroups.ignore[i]}});
    const auto matches = [&](const WorkloadTotals& one) { return only.excludes(*one.workload); };
    if (std::ranges::any_of(result.workloads, matches)) continue;
    options.warn(
        {fmt::format("item {} of incidents.ignore matches no workload in the recording", i + 1),
         "It is a regular expression, so letter case matters and .* is the wildcard"});
  }
}

}  // namespace

Result<Replay> replay(Lines& lines, const ReadOptions& options, const IncidentSettings& settings) {
  Replay result;
  Detector detector(settings);
  std::unordered_map<std::string, WorkloadTotals> totals;
  const auto keep = [&](const std::vector<Incident>& incidents) {
    result.incidents.insert(result.incidents.end(), incidents.begin(), incidents.end());
  };
  const auto traits = TRY(read_recording(lines, options, [&](const Interval& interval) {
    if (!result.start) result.start = std::max(interval.end - interval.seconds, 0.0);
    result.end = interval.end;
    result.seconds += interval.seconds;
    for (const Usage& usage : interval.rows) {
      WorkloadTotals& total = totals[usage.workload->path];
      total.workload = usage.workload;
      (usage.measured ? total.was_counted : total.has_gaps) = true;
      total.references += usage.references.value;
      total.misses += usage.misses.value;
      total.variance += usage.references.variance + usage.misses.variance;
      total.instructions += usage.instructions.value;
      total.cycles += usage.cycles.value;
    }
    keep(detector.add(interval));
    result.has_judged = result.has_judged || detector.findings().judged > 0;
  }));
  result.traits = traits;
  keep(detector.findings().open);
  std::ranges::sort(result.incidents, {},
                    [](const Incident& one) { return std::tie(one.start, one.workload->path); });
  for (auto& [path, total] : totals) result.workloads.push_back(std::move(total));
  std::ranges::sort(result.workloads, [](const WorkloadTotals& one, const WorkloadTotals& other) {
    return std::tie(other.misses, one.workload->path) < std::tie(one.misses, other.workload->path);
  });
  doubt_own_causes(result, options);
  doubt_swapped_counts(result, options);
  warn_of_gaps(result, options);
  warn_of_idle_ignores(result, options);
  return result;
}

}  // namespace llc
