#include "resctrl/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/files.h"
#include "base/text.h"
#include "resctrl/tree.h"

namespace llc {
namespace {

constexpr std::string_view kCacheFolder = "mon_L3_";
constexpr std::uint64_t kReadsPerOwnerCheck = 10;

std::optional<std::string> cgroup_of_thread(const Paths& paths, int thread) {
  const std::string text =
      read_file(fmt::format("{}/{}/cgroup", paths.procfs, thread)).value_or("");
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with("0::")) return std::string(line.substr(3));
  }
  return std::nullopt;
}

}  // namespace

// A group's own traffic is the kernel's figure minus that of its child groups. They are not read at
// the same instant, so the difference can dip, and only a rise above its highest value is counted.
// If the kernel's figure itself falls, the counter was reset or a child group was removed, and
// counting starts again from the new value.
double ResctrlReader::Traffic::advance(double new_own, double new_whole) {
  total += std::max(new_own - own, 0.0);
  own = new_whole < whole ? new_own : std::max(own, new_own);
  whole = new_whole;
  return total;
}

// A file that reads Unavailable, Error or Unassigned gives no value. Sub-NUMA folders are not read,
// because the kernel already sums them in the cache's own files.
ResctrlReader::Values ResctrlReader::values_of(const std::string& group) const {
  const std::string data = paths_.resctrl + group + "/mon_data";
  Values values;
  for (const std::string& folder : list_folder(data).value_or(std::vector<std::string>{})) {
    if (!folder.starts_with(kCacheFolder)) continue;
    const auto cache = parse_integer<int>(folder.substr(kCacheFolder.size()));
    for (const char* file : {kOccupancy, kAllTraffic, kLocalTraffic}) {
      const auto bytes = read_integer(fmt::format("{}/{}/{}", data, folder, file));
      if (cache && bytes) values[{*cache, file}] = static_cast<double>(*bytes);
    }
  }
  return values;
}

WorkloadPtr ResctrlReader::owner_of(const std::string& group) const {
  WorkloadPtr owner;
  for (const int thread :
       read_threads(paths_.resctrl + group + "/tasks").value_or(std::vector<int>{})) {
    const auto path = cgroup_of_thread(paths_, thread);
    if (!path) continue;  // The thread has exited.
    // A path that starts with /.. is outside the daemon's cgroup namespace.
    const WorkloadPtr workload = path->starts_with("/..") ? nullptr : name_(*path);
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
      const double bytes = own.at({cache, file}) - without;
      const double with_children = whole.at({cache, file});
      const Traffic start{0, bytes, with_children};
      Traffic& traffic = group.traffic.try_emplace({cache, locality}, start).first->second;
      row.traffic_bytes[locality] = traffic.advance(bytes, with_children);
    };
    if (has(kOccupancy)) row.occupancy_bytes = std::max(own.at({cache, kOccupancy}), 0.0);
    if (has(kLocalTraffic)) add_traffic("local", kLocalTraffic, 0);
    if (!has(kAllTraffic)) continue;
    if (std::ranges::count(features_, kLocalTraffic) == 0) {
      add_traffic("all", kAllTraffic, 0);
    } else if (has(kLocalTraffic)) {
      // Remote traffic is the total minus the local traffic. The two counters can be reset
      // separately, and a reset of the local one must not look like a burst of remote traffic.
      const double local = whole.at({cache, kLocalTraffic});
      const bool reset = local < std::exchange(group.last_local[cache], local);
      const auto remote = group.traffic.find({cache, "remote"});
      if (reset && remote != group.traffic.end()) {
        remote->second.own = own.at({cache, kAllTraffic}) - own.at({cache, kLocalTraffic});
      }
      add_traffic("remote", kAllTraffic, own.at({cache, kLocalTraffic}));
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
  for (const std::string& name : shown) {
    Group& group = groups_[name];
    if (managed.contains(name)) {
      group.workload = managed.at(name);
    } else if (group.reads++ % kReadsPerOwnerCheck == 0) {
      group.workload = owner_of(name);
    }

    // The kernel's figure for a control group includes its monitoring groups.
    Values own = values(name);
    for (const std::string& child : children[name]) {
      const Values& part = values(child);
      std::erase_if(own, [&](const auto& entry) { return !part.contains(entry.first); });
      for (auto& [key, bytes] : own) bytes -= part.at(key);
    }
    // If a child group came or went during the reading, the subtraction is wrong.
    const bool is_control = name.find("/mon_groups/") == std::string::npos;
    if (is_control && monitor_groups(paths_.resctrl, name) != children[name]) continue;
    add_rows(name, own, values(name), figures.rows);
  }
  return figures;
}

}  // namespace llc
