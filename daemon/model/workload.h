#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>

namespace llc {

// A cgroup as the kernel names it.
struct CgroupTrail {
  std::uint64_t id = 0;
  // The low halves of its ancestors' ids, parent first and up to the root; 0 past the root. The low
  // half is unique among live cgroups. If the last is not 0, there may be more ancestors.
  std::array<std::uint32_t, 8> ancestors{};
};

// The service, container or cgroup that owns a task. Every field is printable() text.
struct Workload {
  std::string path;  // the `cgroup` label; "other" for one that cannot be named
  std::string unit;
  std::string runtime;
  std::string container_id;
  std::string container;
  std::string pod;
  std::string pod_namespace;
  bool excluded = false;  // by cgroups.include or cgroups.exclude
  bool keep = false;      // by cgroups.keep

  // What people call it.
  std::string name() const {
    if (!pod.empty()) return pod_namespace + "/" + pod + (container.empty() ? "" : "/" + container);
    if (!container.empty()) return runtime + " " + container;
    if (!container_id.empty()) return runtime + " " + container_id.substr(0, 12);
    return unit.empty() ? path : unit;
  }

  bool operator==(const Workload&) const = default;
};

using WorkloadPtr = std::shared_ptr<const Workload>;

constexpr const char* kOther = "other";

inline const WorkloadPtr& other_workload() {
  static const WorkloadPtr kWorkload = std::make_shared<const Workload>(Workload{.path = kOther});
  return kWorkload;
}

}  // namespace llc
