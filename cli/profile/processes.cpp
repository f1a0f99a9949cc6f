#include "profile/processes.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/files.h"
#include "base/text.h"
#include "workloads/processes.h"

namespace llc {
namespace {

// A process is still sampled in the kernel for a moment after its exit has been reported.
constexpr Duration kKeptAfterExit = std::chrono::milliseconds(200);

// Returns the Unix time at which a process started, from its /proc/PID/stat.
double start_time(std::string_view stat) {
  const auto fields = split(stat.substr(stat.rfind(')') + 1), ' ');
  const auto ticks = fields.size() > 20 ? parse_integer<std::uint64_t>(fields[20]) : std::nullopt;
  timespec uptime{};
  clock_gettime(CLOCK_BOOTTIME, &uptime);
  const double booted =
      unix_time() - static_cast<double>(uptime.tv_sec) - static_cast<double>(uptime.tv_nsec) / 1e9;
  return booted +
         static_cast<double>(ticks.value_or(0)) / static_cast<double>(sysconf(_SC_CLK_TCK));
}

}  // namespace

Processes::Processes(ProcessFilter filter, std::string procfs)
    : filter_(std::move(filter)), procfs_(std::move(procfs)) {
  std::vector<int> pids = filter_.pids.value_or(std::vector<int>{});
  if (!filter_.pids) {
    for (const std::string& name : list_folder(procfs_).value_or(std::vector<std::string>{})) {
      if (const auto pid = parse_integer<int>(name)) pids.push_back(*pid);
    }
  }
  for (const int pid : pids) include(pid);
}

std::string Processes::file_of(int pid, const char* name) const {
  return fmt::format("{}/{}/{}", procfs_, pid, name);
}

int Processes::living_thread(int pid) const {
  const auto is_alive = [&](int thread) {
    return access(file_of(thread, "root").c_str(), F_OK) == 0;
  };
  if (is_alive(pid)) return pid;
  for (const std::string& name :
       list_folder(file_of(pid, "task")).value_or(std::vector<std::string>{})) {
    if (const auto thread = parse_integer<int>(name); thread && is_alive(*thread)) return *thread;
  }
  return pid;
}

void Processes::include(int pid) {
  if (!by_pid_.contains(pid)) read_process(pid, by_pid_[pid]);
}

void Processes::read_process(int pid, Process& process) {
  process.is_stale = false;
  process.code = {};
  const int thread = living_thread(pid);
  for (const MapRecord& map : read_maps(file_of(thread, "maps"), pid)) process.code.add(map);
  if (thread != pid) process.exited = Clock::now();  // No record will tell when it ends.
  const auto stat = read_file(file_of(pid, "stat"));
  if (!stat) {
    // The kernel gives the pid 0 to its idle tasks, and to processes outside this pid namespace.
    const char* without_pid = own_pid_namespace() == 0 ? "[idle]" : "[idle or outside]";
    if (process.name.empty()) process.name = pid == 0 ? without_pid : "[unknown]";
    if (pid != 0) process.exited = Clock::now();
    return;
  }
  const std::size_t name_start = stat->find('(') + 1;
  process.name = stat->substr(name_start, stat->rfind(')') - name_start);
  // The time of its fork is more exact, and another time would make it another process.
  const UnixSeconds started = start_time(*stat);
  if (std::abs(started - process.view.started) > 1) process.view.started = started;
  refresh_view(pid, process.view);
}

void Processes::refresh_view(int pid, ProcessView& view) {
  view.thread = living_thread(pid);
  const auto root = std::make_shared<const Root>(file_of(view.thread, "root"));
  struct statx identity{};
  if (!root->fd() ||
      statx(root->fd().get(), "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &identity) != 0) {
    return;
  }
  if (roots_.size() >= kMaxRoots) {
    std::erase_if(roots_, [](const auto& entry) { return entry.second.expired(); });
  }
  const std::pair key(identity.stx_mnt_id, identity.stx_ino);
  const auto known = roots_.find(key);
  view.root = known == roots_.end() ? nullptr : known->second.lock();
  if (!view.root && roots_.size() < kMaxRoots) roots_[key] = view.root = root;

  const std::string status = read_file(file_of(pid, "status")).value_or("");
  view.user = status_number(status, "Uid:").value_or(view.user);
  view.inner_pid = static_cast<int>(status_number(status, "NSpid:").value_or(pid));
}

Processes::Process* Processes::find(int pid) {
  auto known = by_pid_.find(pid);
  if (known == by_pid_.end()) {
    if (filter_.pids) return nullptr;
    known = by_pid_.emplace(pid, Process{.is_stale = true}).first;
  }
  if (known->second.is_stale) read_process(pid, known->second);
  return &known->second;
}

void Processes::apply(const MapRecord& map) {
  if (Process* process = find(map.pid)) process->code.add(map);
}

void Processes::apply(const NameRecord& name) {
  Process* process = find(name.pid);
  if (process == nullptr) return;
  process->name = name.name;
  if (!name.is_exec) return;
  process->code = {};
  // A container's process gets its own root just before its exec. Its children inherit that here,
  // so their files can be found even if they end before their first sample is read.
  refresh_view(name.pid, process->view);
}

void Processes::apply(const ForkRecord& fork) {
  const Process* parent = filter_.pids && !filter_.with_children ? nullptr : find(fork.parent);
  if (parent == nullptr) {
    // The pid may be that of a listed process that has ended.
    const auto known = by_pid_.find(fork.pid);
    if (known != by_pid_.end() && known->second.exited) by_pid_.erase(known);
    return;
  }
  Process child{.name = parent->name, .view = parent->view, .code = parent->code};
  child.view.inner_pid = fork.pid;
  child.view.started = fork.unix_time;
  by_pid_[fork.pid] = std::move(child);
}

void Processes::apply(const ExitRecord& exit) {
  if (const auto known = by_pid_.find(exit.pid); known != by_pid_.end()) {
    known->second.exited = Clock::now();
  }
}

void Processes::apply(const GapRecord& /*gap*/) {
  for (auto& [pid, process] : by_pid_) {
    process.is_stale = true;
    // Its exit may be among the lost records, so the next sweeps check whether it is still there.
    if (!process.exited) process.exited = Clock::now();
  }
}

void Processes::sweep(Time now) {
  for (auto at = by_pid_.begin(); at != by_pid_.end();) {
    auto& [pid, process] = *at;
    bool has_ended = process.exited && now - *process.exited >= kKeptAfterExit;
    if (has_ended) {
      // A process whose first thread has ended shows as a zombie for as long as the others run.
      const std::string status = read_file(file_of(pid, "status")).value_or("\nState:\tZ");
      has_ended = status.find("\nState:\tZ") != std::string::npos &&
                  status_number(status, "Threads:").value_or(0) <= 1;
      process.exited = now;
    }
    at = has_ended ? by_pid_.erase(at) : std::next(at);
  }
}

bool Processes::all_ended() const { return filter_.pids && by_pid_.empty(); }

}  // namespace llc
