#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/result.h"

// These functions know the layout of a resctrl tree. A group is named by its folder, such as "/",
// "/gold" or "/gold/mon_groups/web".
namespace llc {

constexpr const char* kOccupancy = "llc_occupancy";
constexpr const char* kAllTraffic = "mbm_total_bytes";
constexpr const char* kLocalTraffic = "mbm_local_bytes";

// Returns the names of the monitoring files that this host supports.
Result<std::vector<std::string>> resctrl_features(const std::string& root);

// Checks that the group exists, and returns its name. It may be given by its full path, or without
// its first slash.
Result<std::string> find_resctrl_group(const std::string& root, std::string_view name);

// Adds the kernel's own words on why the last change to the tree failed.
Error with_last_cmd_status(const std::string& root, Error error);

std::vector<std::string> resctrl_control_groups(const std::string& root);
std::vector<std::string> monitor_groups(const std::string& root, const std::string& control_group);

// Takes a group's name or its folder. Only a control group can have children.
inline bool is_control_group(const std::string& group) {
  return group.find("/mon_groups/") == std::string::npos;
}

constexpr const char* kManagedPrefix = "/mon_groups/llc-exporter-";
inline std::string managed_group(std::size_t slot) { return kManagedPrefix + std::to_string(slot); }

// Returns the ids in a `tasks` or `cgroup.threads` file, in ascending order.
Result<std::vector<int>> read_threads(const std::string& path);

}  // namespace llc
