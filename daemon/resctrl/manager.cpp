#include "resctrl/manager.h"

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "resctrl/tree.h"

namespace llc {
namespace {

// A new group starts empty and fills only as its threads load lines, so places change slowly.
constexpr int kUpdatesOfGrace = 10;

bool is_expected(int code) {
  return code == ENOSPC || code == EBUSY || code == EEXIST || code == EWOULDBLOCK;
}

}  // namespace

ResctrlManager::ResctrlManager(std::size_t slots, std::string cgroup_mount, NameWorkload name,
                               Assign assign)
    : slots_(slots),
      mount_(std::move(cgroup_mount)),
      name_(std::move(name)),
      assign_(std::move(assign)) {}

// Those of its cgroup, and of the cgroups below that count as it.
std::vector<int> ResctrlManager::threads_of(const Workload& workload) const {
  std::vector<int> threads;
  for (std::vector<std::string> pending{original_bytes(workload.path)}; !pending.empty();) {
    const std::string path = std::move(pending.back());
    pending.pop_back();
    if (name_(path)->path != workload.path) continue;
    if (const auto own = read_threads(mount_ + path + "/cgroup.threads")) {
      threads.insert(threads.end(), own->begin(), own->end());
    }
    std::error_code gone;
    for (std::filesystem::directory_iterator entry(mount_ + path, gone), end; !gone && entry != end;
         entry.increment(gone)) {
      if (entry->is_directory(gone)) {
        pending.push_back(entry->path().string().substr(mount_.size()));
      }
    }
  }
  std::ranges::sort(threads);
  if (threads.size() > kMaxManagedThreads) threads.clear();
  return threads;
}

Result<> ResctrlManager::assign(std::size_t slot, std::span<const int> threads) {
  return assign_(slot, threads).or_else([&](const Error& error) {
    if (is_expected(error.code)) return;
    problem_ =
        Error{"resctrl.manage_groups is not working: " + error.message,
              "Mount resctrl, and install the drop-in resctrl.conf, which lets the helper write"};
  });
}

void ResctrlManager::update(std::span<const WorkloadPtr> busiest_first) {
  problem_.reset();
  // The root cgroup holds the kernel's threads, from which new ones would inherit the group.
  std::vector<WorkloadPtr> wanted;
  for (const WorkloadPtr& workload : busiest_first) {
    if (wanted.size() == slots_.size()) break;
    if (workload->path == "/" || workload->path == kOther) continue;
    if (!threads_of(*workload).empty()) wanted.push_back(workload);
  }
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    Slot& slot = slots_[i];
    if (!slot.workload) continue;
    const bool is_wanted = std::erase_if(wanted, [&](const WorkloadPtr& workload) {
                             return workload->path == slot.workload->path;
                           }) > 0;
    slot.updates_outside = is_wanted ? 0 : slot.updates_outside + 1;
    const auto threads =
        slot.updates_outside < kUpdatesOfGrace ? threads_of(*slot.workload) : std::vector<int>{};
    const auto assigned = assign(i, threads);
    if (assigned ? threads.empty() : assigned.error().code == EEXIST) slot = {};
  }

  unplaced_ = 0;
  for (const WorkloadPtr& workload : wanted) {
    const auto free = std::ranges::find(slots_, nullptr, &Slot::workload);
    if (free == slots_.end()) break;
    const auto assigned = assign(free - slots_.begin(), threads_of(*workload));
    if (assigned) {
      free->workload = workload;
    } else if (assigned.error().code == ENOSPC || assigned.error().code == EBUSY) {
      ++unplaced_;
    }
  }
}

std::map<std::string, WorkloadPtr> ResctrlManager::groups() const {
  std::map<std::string, WorkloadPtr> groups;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (slots_[i].workload) groups[managed_group(i)] = slots_[i].workload;
  }
  return groups;
}

}  // namespace llc
