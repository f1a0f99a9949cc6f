#include "resctrl/reader.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "base/text.h"
#include "resctrl/tree.h"

namespace llc {
namespace {

constexpr std::uint64_t kReadsPerOwnerCheck = 10;

std::string path_below(const std::string& root, const std::string& path) {
  std::string whole = std::filesystem::path(root + path).lexically_normal();
  if (whole.size() > 1 && whole.ends_with('/')) whole.pop_back();
  return whole;
}

}  // namespace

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
void ResctrlReader::update_owner(const GroupScan& scan, const Managed& managed) {
  Group& group = groups_[scan.name];
  const bool is_managed = managed.contains(scan.name);
  if (!is_managed) ++group.reads;
  if (!is_managed && !scan.cgroups) return;
  const WorkloadPtr owner = is_managed ? managed.at(scan.name) : owner_of(*scan.cgroups);
  if (owner && (!group.workload || group.workload->path != owner->path)) group.traffic.clear();
  group.workload = owner;
}

WorkloadPtr ResctrlReader::owner_of(const std::set<std::string>& cgroups) const {
  WorkloadPtr owner;
  for (const std::string& path : cgroups) {
    // A path that starts with /.. is outside the daemon's cgroup namespace.
    const bool placed = !cgroup_root_.empty() || !path.starts_with("/..");
    const WorkloadPtr workload = placed ? name_(path_below(cgroup_root_, path)) : nullptr;
    if (!workload || workload->excluded || (owner && owner->path != workload->path)) return nullptr;
    owner = workload;
  }
  return owner;
}

void ResctrlReader::add_rows(const GroupScan& scan, const Values& own,
                             std::vector<ResctrlRow>& rows) {
  Group& group = groups_[scan.name];
  std::set<int> caches;
  for (const auto& entry : own) caches.insert(entry.first.first);
  for (const int cache : caches) {
    ResctrlRow& row = rows.emplace_back(ResctrlRow{printable(scan.name), group.workload, cache});
    const auto has = [&](const char* file) { return own.contains({cache, file}); };
    const auto add_traffic = [&](const char* locality, const char* file, double without) {
      TrafficCounter& counter = group.traffic[{cache, locality}];
      if (scan.children.empty()) counter.forget_fall();
      const auto total =
          counter.advance(own.at({cache, file}) - without, scan.whole.at({cache, file}), scan.at);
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

ScanRequest ResctrlReader::next_request(std::size_t limit, const Managed& managed) const {
  ScanRequest request{limit};
  for (const auto& [name, workload] : managed) request.first.insert(name);
  request.known_owners = request.first;
  for (const auto& [name, group] : groups_) {
    if (group.reads % kReadsPerOwnerCheck != 0) request.known_owners.insert(name);
  }
  return request;
}

ResctrlFigures ResctrlReader::figures_of(const ResctrlScan& scan, const Managed& managed) {
  features_ = scan.features;
  std::erase_if(groups_, [&](const auto& entry) {
    return std::ranges::count(scan.groups, entry.first, &GroupScan::name) == 0;
  });
  ResctrlFigures figures{.groups = scan.existing_groups};
  for (const GroupScan& group : scan.groups) {
    update_owner(group, managed);
    const Values own = without_children(group.name, group.whole, group.children);
    if (!group.children_changed) add_rows(group, own, figures.rows);
  }
  return figures;
}

}  // namespace llc
