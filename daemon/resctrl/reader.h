#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/paths.h"
#include "model/resctrl_figures.h"
#include "resctrl/traffic.h"

namespace llc {

// Returns the workload that owns the cgroup at a path.
using NameWorkload = std::function<WorkloadPtr(const std::string& path)>;

// Reads cache occupancy and memory traffic from the resctrl groups that exist.
class ResctrlReader {
 public:
  // `cgroup_root` is where the root of this process's cgroup namespace lies in the host's tree.
  ResctrlReader(Paths paths, NameWorkload name, std::string cgroup_root = {})
      : paths_(std::move(paths)), name_(std::move(name)), cgroup_root_(std::move(cgroup_root)) {}

  // Shows at most `limit` groups. Those in `managed` come first, and the rest in order of name. A
  // control group's figure needs those of all its monitoring groups. At most `limit` further groups
  // are read for that, and a control group that would need more is left out.
  ResctrlFigures read(std::size_t limit, const std::map<std::string, WorkloadPtr>& managed);

  // Makes the next read() find each group's workload again, as a reload may have changed it.
  void forget_owners() {
    for (auto& [name, group] : groups_) group.reads = 0;
  }

 private:
  using Figure = std::pair<int, std::string>;  // This is a cache and a file's name.
  using Values = std::map<Figure, double>;
  struct Group {
    WorkloadPtr workload;
    std::uint64_t reads = 0;
    std::map<std::pair<int, std::string>, TrafficCounter>
        traffic;  // The key is cache and locality.
    std::map<std::string, Values> last_children;
  };

  Values values_of(const std::string& group) const;
  void update_owner(const std::string& name, const std::map<std::string, WorkloadPtr>& managed);
  Values without_children(const std::string& name, Values whole,
                          std::map<std::string, Values> children);
  WorkloadPtr owner_of(const std::string& group) const;
  void add_rows(const std::string& name, const Values& own, const Values& whole,
                std::vector<ResctrlRow>& rows);

  Paths paths_;
  NameWorkload name_;
  std::string cgroup_root_;
  std::vector<std::string> features_;
  std::map<std::string, Group> groups_;
};

}  // namespace llc
