#pragma once

#include <sys/capability.h>

#include <optional>
#include <vector>

#include "base/result.h"

namespace llc {

struct Privileges {
  std::vector<cap_value_t> capabilities;
  bool stay_root = false;
  std::optional<gid_t> group;  // the one supplementary group, when root becomes nobody
};

// Gives up everything else, for good. Capabilities belong to a thread, so call it before any start.
Result<> keep_only(const Privileges& privileges);

bool has_capability(cap_value_t capability);
bool kernel_is_at_least(int major, int minor);

}  // namespace llc
