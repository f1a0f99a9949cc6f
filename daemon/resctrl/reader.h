#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/paths.h"
#include "model/resctrl_figures.h"

namespace llc {

// Returns the workload that owns the cgroup at a path.
using NameWorkload = std::function<WorkloadPtr(const std::string& path)>;

// Reads cache occupancy and memory traffic from the resctrl groups that exist.
class ResctrlReader {
 public:
  ResctrlReader(Paths paths, NameWorkload name)
      : paths_(std::move(paths)), name_(std::move(name)) {}

  // Reads at most `limit` groups. Those in `managed` come first, and the rest in order of name.
  ResctrlFigures read(std::size_t limit, const std::map<std::string, WorkloadPtr>& managed);

  // Makes the next read() find each group's workload again, as a reload may have changed it.
  void forget_owners() {
    for (auto& [name, group] : groups_) group.reads = 0;
  }

 private:
  // Turns one of the kernel's running totals into a counter that neither falls nor jumps.
  struct Traffic {
    double total = 0;
    double own = 0;    // This is the highest reading so far, without the child groups.
    double whole = 0;  // This is the last reading, with the child groups.
    double advance(double new_own, double new_whole);
  };
  struct Group {
    WorkloadPtr workload;
    std::uint64_t reads = 0;
    std::map<std::pair<int, std::string>, Traffic> traffic;  // The key is cache and locality.
    std::map<int, double> last_local;                        // The key is the cache.
  };
  using Values = std::map<std::pair<int, std::string>, double>;  // The key is cache and file.

  Values values_of(const std::string& group) const;
  WorkloadPtr owner_of(const std::string& group) const;
  void add_rows(const std::string& name, const Values& own, const Values& whole,
                std::vector<ResctrlRow>& rows);

  Paths paths_;
  NameWorkload name_;
  std::vector<std::string> features_;
  std::map<std::string, Group> groups_;
};

}  // namespace llc
