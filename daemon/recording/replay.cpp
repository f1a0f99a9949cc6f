#include "recording/replay.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "incidents/detector.h"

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

}  // namespace

Result<Replay> replay(Lines& lines, const ReadOptions& options, const IncidentSettings& settings) {
  Replay result;
  Detector detector(settings);
  std::unordered_map<std::string, WorkloadTotals> totals;
  const auto keep = [&](const std::vector<Incident>& incidents) {
    result.incidents.insert(result.incidents.end(), incidents.begin(), incidents.end());
  };
  const auto traits = read_recording(lines, options, [&](const Interval& interval) {
    if (!result.start) result.start = std::max(interval.end - interval.seconds, 0.0);
    result.end = interval.end;
    result.seconds += interval.seconds;
    for (const Usage& usage : interval.rows) {
      WorkloadTotals& total = totals[usage.workload->path];
      total.workload = usage.workload;
      total.references += usage.references.value;
      total.misses += usage.misses.value;
      total.instructions += usage.instructions.value;
      total.cycles += usage.cycles.value;
    }
    keep(detector.add(interval));
    result.has_judged = result.has_judged || detector.findings().judged > 0;
  });
  if (!traits) return fail(traits.error());
  result.traits = *traits;
  keep(detector.findings().open);
  std::ranges::sort(result.incidents, {},
                    [](const Incident& one) { return std::tie(one.start, one.workload->path); });
  for (auto& [path, total] : totals) result.workloads.push_back(std::move(total));
  std::ranges::sort(result.workloads, [](const WorkloadTotals& one, const WorkloadTotals& other) {
    return std::tie(other.misses, one.workload->path) < std::tie(one.misses, other.workload->path);
  });
  doubt_own_causes(result, options);
  return result;
}

}  // namespace llc
