#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/paths.h"
#include "base/result.h"
#include "workloads/identity.h"

namespace llc {

// Learns the names of pods and containers from the kubelet's log folders and links. It reads them
// once, when it is constructed.
class PodNames {
 public:
  explicit PodNames(const Paths& paths);

  // Fills in the namespace, pod and container as far as they are known.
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
