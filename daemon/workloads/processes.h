#pragma once

#include <cstdint>

namespace llc {

// Tells whether a process has ended, even if its parent has not collected its status yet. This
// needs no privilege. Where the kernel will not say, the process counts as living.
bool process_has_exited(std::uint32_t pid);

}  // namespace llc
