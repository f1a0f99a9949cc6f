#pragma once

#include <string>
#include <vector>

namespace llc {

// The `cgroups` section of the configuration. The patterns are in RE2's syntax, and may match
// anywhere in the `cgroup` label.
struct CgroupSettings {
  int depth = 6;
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  std::vector<std::string> keep;

  bool operator==(const CgroupSettings&) const = default;
};

}  // namespace llc
