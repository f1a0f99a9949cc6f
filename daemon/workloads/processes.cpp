#include "workloads/processes.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <functional>

#include "base/fd.h"
#include "base/files.h"
#include "base/text.h"

namespace llc {

bool process_has_exited(std::uint32_t pid) {
  const Fd process(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
  if (!process) return errno == ESRCH;
  pollfd ended{.fd = process.get(), .events = POLLIN};
  return poll(&ended, 1, 0) > 0;
}

std::vector<std::uint32_t> exited_among(std::vector<std::uint32_t> pids) {
  std::erase_if(pids, std::not_fn(process_has_exited));
  return pids;
}

std::optional<std::uint32_t> status_number(std::string_view status, std::string_view key) {
  for (const std::string_view line : split(status, '\n')) {
    if (line.starts_with(key)) return parse_integer<std::uint32_t>(split(line, '\t').back());
  }
  return std::nullopt;
}

std::uint32_t own_pid_namespace() {
  constexpr ino_t kHostPidNamespace = 0xeffffffc;
  struct stat status{};
  const bool nested = stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != kHostPidNamespace;
  return nested ? static_cast<std::uint32_t>(status.st_ino) : 0;
}

Result<int> process_of(int thread, const std::string& procfs) {
  const auto status = read_file(fmt::format("{}/{}/status", procfs, thread));
  const auto pid = status_number(status.value_or(""), "Tgid:");
  if (pid) return static_cast<int>(*pid);
  return fail(fmt::format("there is no process with pid {}", thread),
              "Find the pid with llc-exporter top or ps, outside any container");
}

}  // namespace llc
