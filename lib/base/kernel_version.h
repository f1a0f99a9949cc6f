#pragma once

#include <array>
#include <string_view>

#include "base/paths.h"

namespace llc {

using KernelVersion = std::array<int, 3>;

// Takes a release such as 6.12.9-amd64. A number that it lacks is 0.
KernelVersion parse_kernel_version(std::string_view release);

KernelVersion kernel_version(const Paths& paths);

bool kernel_is_at_least(int major, int minor);

}  // namespace llc
