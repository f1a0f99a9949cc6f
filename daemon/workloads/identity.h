#pragma once

#include <string>
#include <string_view>

#include "model/workload.h"

namespace llc {

struct Identity {
  Workload workload;
  std::string pod_uid;  // with dashes, as the log folders spell it
};

// What a cgroup's path tells about its owner: the innermost container, else the innermost service
// or scope, else the path cut at `depth`.
Identity identify(std::string_view path, int depth);

}  // namespace llc
