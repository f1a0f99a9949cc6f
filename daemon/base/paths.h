#pragma once

#include <string>

namespace llc {

// Where the host's trees are mounted: the --path.* flags.
struct Paths {
  std::string procfs = "/proc";
  std::string sysfs = "/sys";
  std::string cgroupfs = "/sys/fs/cgroup";
  std::string resctrl = "/sys/fs/resctrl";
  std::string podlogs = "/var/log/pods";
  std::string containerlogs = "/var/log/containers";
};

}  // namespace llc
