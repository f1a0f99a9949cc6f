#include "resctrl/scan.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "base/text.h"
#include "resctrl/files.h"
#include "resctrl/tree.h"

namespace llc {
namespace {

GroupScan::Values values_in(const std::string& folder, const std::set<int>& skipped_caches) {
  GroupScan::Values values;
  for (const int cache : monitored_caches(folder)) {
    if (skipped_caches.contains(cache)) continue;
    for (const char* file : {kOccupancy, kAllTraffic, kLocalTraffic}) {
      if (const auto bytes = MonitorFile(folder, cache, file).read()) {
        values[{cache, file}] = static_cast<double>(*bytes);
      }
    }
  }
  return values;
}

std::set<std::string> cgroups_in(const Paths& paths, const std::string& group) {
  std::set<std::string> cgroups;
  for (const int thread :
       read_threads(paths.resctrl + group + "/tasks").value_or(std::vector<int>{})) {
    const std::string text =
        read_file(fmt::format("{}/{}/cgroup", paths.procfs, thread)).value_or("");
    for (const std::string_view line : split(text, '\n')) {
      if (line.starts_with("0::")) cgroups.emplace(line.substr(3));
    }
    // The default group holds nearly every thread of the host, and so has no owner.
    if (cgroups.size() > 1 && group == "/") return {};
  }
  return cgroups;
}

}  // namespace

ResctrlScan scan_resctrl(const Paths& paths, const ScanRequest& request) {
  ResctrlScan scan{resctrl_features(paths.resctrl).value_or(std::vector<std::string>{})};
  if (scan.features.empty()) return scan;
  std::map<std::string, std::vector<std::string>> children;
  std::vector<std::string> shown;
  for (const std::string& control : resctrl_control_groups(paths.resctrl)) {
    shown.push_back(control);
    children[control] = monitor_groups(paths.resctrl, control);
    std::ranges::copy(children[control], std::back_inserter(shown));
  }
  scan.existing_groups = shown.size();
  std::ranges::stable_partition(
      shown, [&](const std::string& name) { return request.first.contains(name); });
  shown.resize(std::min(shown.size(), request.limit));

  std::map<std::string, GroupScan::Values> read_so_far;
  const auto values = [&](const std::string& name) -> const GroupScan::Values& {
    if (!read_so_far.contains(name)) {
      read_so_far[name] = values_in(paths.resctrl + name, request.skipped_caches);
    }
    return read_so_far.at(name);
  };
  std::size_t spare_reads = request.limit;
  for (const std::string& name : shown) {
    const std::size_t unshown = std::ranges::count_if(
        children[name], [&](const auto& child) { return std::ranges::count(shown, child) == 0; });
    if (unshown > spare_reads) continue;
    spare_reads -= unshown;
    GroupScan& group = scan.groups.emplace_back(GroupScan{name, Clock::now(), values(name)});
    for (const std::string& child : children[name]) group.children[child] = values(child);
    group.children_changed =
        is_control_group(name) && monitor_groups(paths.resctrl, name) != children[name];
    if (!request.known_owners.contains(name)) group.cgroups = cgroups_in(paths, name);
  }
  return scan;
}

}  // namespace llc
