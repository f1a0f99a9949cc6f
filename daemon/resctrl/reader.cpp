#include "resctrl/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "base/files.h"
#include "base/text.h"
#include "resctrl/files.h"
#include "resctrl/tree.h"

namespace llc {
namespace {

constexpr std::uint64_t kReadsPerOwnerCheck = 10;

std::optional<std::string> cgroup_of_thread(const Paths& paths, int thread) {
  const std::string text =
      read_file(fmt::format("{}/{}/cgroup", paths.procfs, thread)).value_or("");
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with("0::")) return std::string(line.substr(3));
  }
  return std::nullopt;
}

std::string path_below(const std::string& root, const std::string& path) {
  std::string whole = std::filesystem::path(root + path).lexically_normal();
  if (whole.size() > 1 && whole.ends_with('/')) whole.pop_back();
  return whole;
}

}  // namespace

ResctrlReader::Values ResctrlReader::values_of(const std::string& group) const {
  Values values;
  for (const int cache : monitored_caches(paths_.resctrl + group)) {
    for (const char* file : {kOccupancy, kAllTraffic, kLocalTraffic}) {
      if (const auto bytes = MonitorFile(paths_.resctrl + group, cache, file).read()) {
        values[{cache, file}] = static_cast<double>(*bytes);
      }
    }
  }
  return values;
}

// The kernel's figure for a control group includes its monitoring groups, except those that have no
// figure, as is usual on AMD where a group has not run. If a child has only just lost its figure,
// the kernel may still have included it, so the difference is not known.
ResctrlReader::Values ResctrlReader::without_children(const std::string& name, Values whole,
                                                      std::map<std::string, Values> children) {
  auto& last_children = groups_[name].last_children;
  for (const auto& [child, part] : children) {
    for (const auto& [figure, bytes] : part) {
      if (whole.contains(figure)) whole[figure] -= bytes;
      // Until now, this child's bytes may have been taken for the parent's own.
      if (last_children[child].contains(figure)) continue;
      for (auto& [place, traffic] : groups_[name].traffic) {
        if (place.first == figure.first) traffic.allow_fall();
      }
    }
    for (const auto& [figure, bytes] : last_children[child]) {
      if (!part.contains(figure)) whole.erase(figure);
    }
  }
  last_children = std::move(children);
  return whole;
}

// A new owner is a new series, whose totals start from 0.
void ResctrlReader::update_owner(const std::string& name,
                                 const std::map<std::string, WorkloadPtr>& managed) {
  Group& group = groups_[name];
  if (!managed.contains(name) && group.reads++ % kReadsPerOwnerCheck != 0) return;
  const WorkloadPtr owner = managed.contains(name) ? managed.at(name) : owner_of(name);
  if (owner && (!group.workload || group.workload->path != owner->path)) group.traffic.clear();
  group.workload = owner;
}

WorkloadPtr ResctrlReader::owner_of(const std::string& group) const {
  WorkloadPtr owner;
  for (const int thread :
       read_threads(paths_.resctrl + group + "/tasks").value_or(std::vector<int>{})) {
    const auto path = cgroup_of_thread(paths_, thread);
    if (!path) continue;  // The thread has exited.
    // A path that starts with /.. is outside the daemon's cgroup namespace.
    const bool placed = !cgroup_root_.empty() || !path->starts_with("/..");
    const WorkloadPtr workload = placed ? name_(path_below(cgroup_root_, *path)) : nullptr;
    if (!workload || workload->excluded || (owner && owner->path != workload->path)) return nullptr;
    owner = workload;
  }
  return owner;
}

void ResctrlReader::add_rows(const std::string& name, const Values& own, const Values& whole,
                             std::vector<ResctrlRow>& rows) {
  Group& group = groups_[name];
  std::set<int> caches;
  for (const auto& entry : own) caches.insert(entry.first.first);
  for (const int cache : caches) {
    ResctrlRow& row = rows.emplace_back(ResctrlRow{printable(name), group.workload, cache});
    const auto has = [&](const char* file) { return own.contains({cache, file}); };
    const auto add_traffic = [&](const char* locality, const char* file, double without) {
      const auto total = group.traffic[{cache, locality}].advance(
          own.at({cache, file}) - without, whole.at({cache, file}), Clock::now());
      if (total) row.traffic_bytes[locality] = *total;
    };
    if (has(kOccupancy)) row.occupancy_bytes = std::max(own.at({cache, kOccupancy}), 0.0);
    if (has(kLocalTraffic)) add_traffic("local", kLocalTraffic, 0);
    if (!has(kAllTraffic)) continue;
    if (std::ranges::count(features_, kLocalTraffic) == 0) {
      add_traffic("all", kAllTraffic, 0);
    } else if (has(kLocalTraffic)) {
      // Remote traffic is the total minus the local traffic. The two counters can be reset
      // separately, and a reset of the local one must not look like a burst of remote traffic.
      const double local = own.at({cache, kLocalTraffic});
      if (!row.traffic_bytes.contains("local")) {
        group.traffic[{cache, "remote"}].rebase(own.at({cache, kAllTraffic}) - local);
      }
      add_traffic("remote", kAllTraffic, local);
    }
  }
}

ResctrlFigures ResctrlReader::read(std::size_t limit,
                                   const std::map<std::string, WorkloadPtr>& managed) {
  features_ = resctrl_features(paths_.resctrl).value_or(std::vector<std::string>{});
  std::map<std::string, std::vector<std::string>> children;
  std::vector<std::string> shown;
  if (!features_.empty()) {
    for (const std::string& control : resctrl_control_groups(paths_.resctrl)) {
      shown.push_back(control);
      children[control] = monitor_groups(paths_.resctrl, control);
      std::ranges::copy(children[control], std::back_inserter(shown));
    }
  }
  ResctrlFigures figures{.groups = shown.size()};
  std::ranges::stable_partition(shown,
                                [&](const std::string& name) { return managed.contains(name); });
  shown.resize(std::min(shown.size(), limit));
  std::erase_if(groups_,
                [&](const auto& entry) { return std::ranges::count(shown, entry.first) == 0; });

  std::map<std::string, Values> read_so_far;
  const auto values = [&](const std::string& name) -> const Values& {
    if (!read_so_far.contains(name)) read_so_far[name] = values_of(name);
    return read_so_far.at(name);
  };
  std::size_t spare_reads = limit;
  for (const std::string& name : shown) {
    const std::size_t unshown = std::ranges::count_if(
        children[name], [&](const auto& child) { return std::ranges::count(shown, child) == 0; });
    if (unshown > spare_reads) continue;
    spare_reads -= unshown;
    update_owner(name, managed);
    const Values& whole = values(name);
    std::map<std::string, Values> parts;
    for (const std::string& child : children[name]) parts[child] = values(child);
    const Values own = without_children(name, whole, std::move(parts));
    // If a child group came or went during the reading, the subtraction is wrong.
    const bool is_control = name.find("/mon_groups/") == std::string::npos;
    if (is_control && monitor_groups(paths_.resctrl, name) != children[name]) continue;
    add_rows(name, own, whole, figures.rows);
  }
  return figures;
}

}  // namespace llc
