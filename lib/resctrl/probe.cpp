#include "resctrl/probe.h"

#include "base/cpu_list.h"
#include "base/text.h"
#include "resctrl/tree.h"

namespace llc {
namespace {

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

ResctrlProbe::ResctrlProbe(const std::string& root, const std::map<int, int>& caches,
                           const std::optional<std::string>& one_group) {
  if (!resctrl_features(root)) return;
  const auto groups = one_group ? std::map<int, std::string>() : groups_by_cpu(root);
  for (const auto& [cpu, cache] : caches) {
    if (!one_group && !groups.contains(cpu)) continue;
    const std::string& group = one_group ? *one_group : groups.at(cpu);
    by_cpu_[cpu] = {group, cache};
    by_place_.try_emplace({group, cache}, Files{{root + group, cache, kOccupancy},
                                                {root + group, cache, kAllTraffic},
                                                {printable(group)}});
  }
  read();
}

void ResctrlProbe::read() {
  for (auto& [place, files] : by_place_) {
    files.reading.occupancy_bytes = files.occupancy.read();
    const auto total = files.traffic.read(Clock::now());
    const auto before = std::exchange(files.last_total, total);
    files.reading.traffic_bytes.reset();
    if (total && before) files.reading.traffic_bytes = *total - *before;
  }
}

const ResctrlProbe::Reading* ResctrlProbe::of(int cpu) const {
  const auto place = by_cpu_.find(cpu);
  return place == by_cpu_.end() ? nullptr : &by_place_.at(place->second).reading;
}

}  // namespace llc
