#pragma once

#include <string>
#include <string_view>

#include "model/workload.h"

namespace llc {

struct Identity {
  Workload workload;
  std::string pod_uid;  // It is written with dashes, as in the kubelet's log folders.
};

// Finds the workload that owns a cgroup, from its path alone. The owner is the innermost container.
// If there is none, it is the innermost service or scope. Failing that, the path is cut at `depth`.
Identity identify(std::string_view path, int depth);

}  // namespace llc
