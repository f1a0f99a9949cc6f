#include "resctrl/probe.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <array>

#include "base/cpu_list.h"
#include "base/text.h"
#include "resctrl/tree.h"

namespace llc {
namespace {

std::optional<std::int64_t> read_again(const Fd& file) {
  std::array<char, 32> text{};
  const ssize_t size = file ? pread(file.get(), text.data(), text.size(), 0) : 0;
  if (size <= 0) return std::nullopt;
  return parse_integer<std::int64_t>(trim({text.data(), static_cast<std::size_t>(size)}));
}

// A CPU in a monitoring group is also listed in the parent control group. The monitoring group is
// read later, so it wins.
std::map<int, std::string> groups_by_cpu(const std::string& root) {
  std::map<int, std::string> groups;
  for (const std::string& control : resctrl_control_groups(root)) {
    std::vector<std::string> family = monitor_groups(root, control);
    family.insert(family.begin(), control);
    for (const std::string& group : family) {
      for (const int cpu : read_cpu_list(root + group + "/cpus_list").value_or(CpuList{})) {
        groups[cpu] = group;
      }
    }
  }
  return groups;
}

}  // namespace

ResctrlProbe::ResctrlProbe(const std::string& root, const std::map<int, int>& caches) {
  if (!resctrl_features(root)) return;
  for (const auto& [cpu, group] : groups_by_cpu(root)) {
    if (!caches.contains(cpu)) continue;
    const std::string folder =
        fmt::format("{}{}/mon_data/mon_L3_{:02}/", root, group, caches.at(cpu));
    by_cpu_[cpu] = folder;
    const auto file = [&](const char* name) {
      return Fd(open((folder + name).c_str(), O_RDONLY | O_CLOEXEC));
    };
    by_folder_.try_emplace(folder,
                           Files{file(kOccupancy), file(kAllTraffic), {}, {printable(group)}});
  }
  read();
}

void ResctrlProbe::read() {
  for (auto& [folder, files] : by_folder_) {
    files.reading.occupancy_bytes = read_again(files.occupancy);
    const auto now = read_again(files.traffic);
    const auto before = std::exchange(files.last_traffic, now);
    files.reading.traffic_bytes.reset();
    if (now && before && *now >= *before) files.reading.traffic_bytes = *now - *before;
  }
}

const ResctrlProbe::Reading* ResctrlProbe::of(int cpu) const {
  const auto folder = by_cpu_.find(cpu);
  return folder == by_cpu_.end() ? nullptr : &by_folder_.at(folder->second).reading;
}

}  // namespace llc
