#pragma once

#include <fmt/format.h>

#include <map>
#include <set>

#include "resctrl/groups.h"
#include "support/temp_tree.h"

namespace llc {

// A resctrl tree in a folder, which answers writes by the rules of the kernel's resctrl.rst.
class FakeResctrl : public ResctrlWrites {
 public:
  explicit FakeResctrl(const TempTree& tree) : tree_(tree) {
    tree.write("resctrl/info/L3_MON/mon_features",
               "llc_occupancy\nmbm_total_bytes\nmbm_local_bytes\n");
    add_group("");
  }

  std::string root() const { return tree_.path("resctrl"); }

  // The default group is "".
  void add_group(const std::string& group) {
    groups_.insert(group);
    set(group, "0", "0", "0");
    publish();
  }

  void set(const std::string& group, const std::string& occupancy, const std::string& total,
           const std::string& local, const std::string& cache = "mon_L3_00") const {
    const std::string folder = fmt::format("resctrl{}/mon_data/{}/", group, cache);
    tree_.write(folder + "llc_occupancy", occupancy + "\n");
    tree_.write(folder + "mbm_total_bytes", total + "\n");
    tree_.write(folder + "mbm_local_bytes", local + "\n");
  }

  void place(int thread, const std::string& group = "") {
    threads[thread] = group;
    publish();
  }

  bool has(const std::string& group) const { return groups_.contains(group); }

  int make_group(const std::string& folder) override {
    if (has(name_of(folder))) return EEXIST;
    if (groups_.size() + limbo >= ids) return limbo > 0 ? EBUSY : ENOSPC;
    add_group(name_of(folder));
    return 0;
  }

  int remove_group(const std::string& folder) override {
    const std::string group = name_of(folder);
    if (groups_.erase(group) == 0) return ENOENT;
    for (auto& entry : threads) {
      if (entry.second == group) entry.second = control_of(group);
    }
    tree_.remove("resctrl" + group);
    publish();
    return 0;
  }

  int move_thread(const std::string& tasks_file, int thread) override {
    const std::string group = name_of(tasks_file.substr(0, tasks_file.rfind('/')));
    if (exiting.contains(thread) || !threads.contains(thread)) return ESRCH;
    if (group != control_of(group) && control_of(threads[thread]) != control_of(group)) {
      return EINVAL;
    }
    place(thread, group);  // from whichever monitoring group had it
    return 0;
  }

  std::map<int, std::string> threads;
  std::set<int> exiting;  // still listed, but gone by the time of a write
  std::size_t ids = 100;
  std::size_t limbo = 0;

 private:
  std::string name_of(const std::string& folder) const { return folder.substr(root().size()); }
  static std::string control_of(const std::string& group) {
    return group.substr(0, group.find("/mon_groups/"));
  }

  void publish() const {
    for (const std::string& group : groups_) {
      std::string list;
      for (const auto& [thread, home] : threads) {
        if (home == group || control_of(home) == group) list += fmt::format("{}\n", thread);
      }
      tree_.write("resctrl" + group + "/tasks", list);
    }
  }

  const TempTree& tree_;
  std::set<std::string> groups_;
};

}  // namespace llc
