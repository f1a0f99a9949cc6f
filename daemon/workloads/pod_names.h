#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/paths.h"
#include "base/result.h"
#include "workloads/identity.h"

namespace llc {

// Guesses the name of a pod's Deployment, StatefulSet, DaemonSet, CronJob or Job from the pod's own
// name. It is empty if the name does not look generated.
std::string owner_of_pod(const std::string& pod);

// Maps the id of each container that has a cgroup inside a pod's to that pod's UID.
std::map<std::string, std::string> pods_of_containers(const std::string& mount);

// The kubelet keeps a folder for each pod in one place, and a link for each container in another.
enum class LogFolder : std::int32_t { pods, containers };
const std::string& path_of(LogFolder folder, const Paths& paths);

// Whoever may list these folders may also read the logs, so the daemon leaves it to its helper.
Result<std::vector<std::string>> list_log_folder(const Paths& paths, LogFolder folder);
using ListLogFolder = std::function<Result<std::vector<std::string>>(LogFolder)>;

// Learns the names of pods and containers from the kubelet's log folders and links.
class PodNames {
 public:
  // The names of an earlier call stay if their folder cannot be listed now.
  void read(const ListLogFolder& list);

  // Fills in the namespace, pod, owner and container as far as they are known.
  void complete(Identity& identity) const;

  const std::optional<Error>& problem() const { return problem_; }

 private:
  struct Names {
    std::string pod_namespace;
    std::string pod;
    std::string container;
  };

  std::map<std::string, Names> by_uid_;
  std::map<std::string, Names> by_container_id_;
  std::optional<Error> problem_;
};

}  // namespace llc
