#pragma once

#include <deque>
#include <string>
#include <string_view>

#include "measure/workload.h"
#include "workloads/rule.h"
#include "workloads/settings.h"

namespace llc {

struct Identity {
  Workload workload;
  std::string pod_uid;   // It is written with dashes, as in the kubelet's log folders.
  bool by_rule = false;  // It is set if one of the user's rules decided.
};

// This runtime makes a cgroup of the same name for one job after another.
constexpr const char* kHtCondor = "htcondor";

// This runtime keeps a pod in a virtual machine.
constexpr const char* kKata = "kata";

// Returns the UID of the pod that a cgroup lies in, or nothing.
std::string pod_uid_in(const std::string& path);

// Finds the workload that a cgroup belongs to, from its path alone.
class Layouts {
 public:
  explicit Layouts(const CgroupSettings& settings);

  // The first of the user's rules that matches decides. Without one, the workload is the innermost
  // container, or else the innermost service or scope. Failing that, the path is cut at the depth.
  //
  // All cgroups that get the same `cgroup` label also get the same other labels.
  Identity identify(std::string_view cgroup) const;

  // Returns what the cgroup would be if the user had no rules.
  Identity identify_without_rules(std::string_view cgroup) const;

 private:
  Identity identify_printable(std::string_view path) const;
  Identity identify_by_layout(std::string_view path) const;

  std::deque<CompiledRule> rules_;
  int depth_;
};

}  // namespace llc
