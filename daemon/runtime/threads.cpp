#include "runtime/threads.h"

#include <fmt/core.h>
#include <sys/resource.h>

namespace llc {

Error too_many_tasks(const std::string& what) {
  rlimit limit{};
  getrlimit(RLIMIT_NPROC, &limit);
  return {
      "cannot start " + what,
      fmt::format("The daemon needs 72 tasks. Raise the limit on this user's tasks (RLIMIT_NPROC, "
                  "which is {}), on the cgroup's tasks (TasksMax or pids.max), or on memory",
                  limit.rlim_cur == RLIM_INFINITY ? "unlimited" : std::to_string(limit.rlim_cur))};
}

Result<std::jthread> start_thread(std::function<void()> work) try {
  return std::jthread(std::move(work));
} catch (const std::system_error&) {
  return fail(too_many_tasks("a thread"));
}

}  // namespace llc
