#include "workloads/pod_names.h"

#include <re2/re2.h>

#include "base/files.h"
#include "base/text.h"

namespace llc {
namespace {

// The kubelet cuts a link's name at 255 characters, which can shorten the container id at its end.
// This many digits are still enough to identify the container.
constexpr std::size_t kMinIdLength = 8;

}  // namespace

PodNames::PodNames(const Paths& paths) {
  static const RE2 kFolder("([^_]+)_([^_]+)_([0-9a-f-]+)");
  static const RE2 kLink(R"(([^_]+)_([^_]+)_([^_]+)-([0-9a-f]{8,64})\.log)");
  const auto folders = list_folder(paths.podlogs);
  const auto links = list_folder(paths.containerlogs);
  if (!folders || !links) {
    const Error& cause = folders ? links.error() : folders.error();
    problem_ = Error{"Kubernetes names are missing: " + cause.message,
                     "Point --path.podlogs and --path.containerlogs at the kubelet's log folders, "
                     "and let the daemon's user or group list them"};
  }
  std::string id;
  for (const std::string& name : folders.value_or(std::vector<std::string>{})) {
    Names names;
    if (RE2::FullMatch(printable(name), kFolder, &names.pod_namespace, &names.pod, &id)) {
      by_uid_[id] = names;
    }
  }
  for (const std::string& name : links.value_or(std::vector<std::string>{})) {
    Names names;
    if (RE2::FullMatch(printable(name), kLink, &names.pod, &names.pod_namespace, &names.container,
                       &id)) {
      by_container_id_[id] = names;
    }
  }
}

void PodNames::complete(Identity& identity) const {
  Workload& workload = identity.workload;
  const auto take = [&](const std::map<std::string, Names>& known, const std::string& id) {
    const auto found = known.find(id);
    if (found == known.end()) return false;
    workload.pod_namespace = found->second.pod_namespace;
    workload.pod = found->second.pod;
    workload.container = found->second.container;
    return true;
  };
  for (std::string id = workload.container_id; id.size() >= kMinIdLength; id.pop_back()) {
    if (take(by_container_id_, id)) return;
  }
  take(by_uid_, identity.pod_uid);
}

}  // namespace llc
