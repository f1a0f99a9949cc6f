#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace llc {

// Tells whether a process has ended, even if its parent has not collected its status yet. This
// needs no privilege. Where the kernel will not say, the process counts as living.
bool process_has_exited(std::uint32_t pid);
std::vector<std::uint32_t> exited_among(std::vector<std::uint32_t> pids);

// Returns the last number on one line of /proc/PID/status. The kernel escapes any line break in the
// process's name.
std::optional<std::uint32_t> status_number(std::string_view status, std::string_view key);

// Returns the inode of this process's PID namespace, or 0 for that of the host.
std::uint32_t own_pid_namespace();

// Returns the process that has a thread with this id.
Result<int> process_of(int thread, const std::string& procfs);

}  // namespace llc
