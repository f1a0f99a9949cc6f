#include "workloads/pod_names.h"

#include <re2/re2.h>

#include <array>

#include "base/cgroup_walk.h"
#include "base/files.h"
#include "base/text.h"

namespace llc {
namespace {

// The kubelet cuts a link's name at 255 characters, which can shorten the container id at its end.
// This many digits are still enough to identify the container.
constexpr std::size_t kMinIdLength = 8;

// A static pod has no controller. The kubelet gives it a hash, without dashes, in place of a UID.
bool is_static_pod(const std::string& uid) { return uid.find('-') == std::string::npos; }

}  // namespace

std::string owner_of_pod(const std::string& pod) {
  // Kubernetes leaves vowels, and digits that look like them, out of the text that it generates.
  static const std::string kRandom = "[bcdfghjklmnpqrstvwxz2456789]";
  static const std::array<RE2, 4> kForms{
      RE2(R"((.+?)-\d{8,10}(?:-\d+)?-)" + kRandom + "{5}"),  // CronJob
      RE2("(.+)-" + kRandom + "{6,10}-" + kRandom + "{5}"),  // Deployment
      RE2("(.+)-" + kRandom + "{5}"),                        // DaemonSet or Job
      RE2(R"((.+)-\d+)")};                                   // StatefulSet
  // A generated name is cut to fit 63 characters. Its random end then follows what is left of the
  // hash or the time, without a dash.
  constexpr std::size_t kMaxGeneratedName = 63;
  static const RE2 kCutForm("(.+?)(?:-" + kRandom + R"({1,10}|-\d{1,10})?)" + kRandom + "{5}");

  std::string owner;
  for (const RE2& form : kForms) {
    if (RE2::FullMatch(pod, form, &owner)) return owner;
  }
  if (pod.size() == kMaxGeneratedName && RE2::FullMatch(pod, kCutForm, &owner)) return owner;
  return "";
}

std::map<std::string, std::string> pods_of_containers(const std::string& mount) {
  static const RE2 kId("([0-9a-f]{64})[^/]*$");
  std::map<std::string, std::string> pods;
  walk_cgroups(mount, {}, [&](const CgroupFolder& cgroup) {
    std::string id;
    const std::string uid = pod_uid_in(cgroup.path);
    if (!uid.empty() && RE2::PartialMatch(cgroup.path, kId, &id)) pods[id] = uid;
    return cgroup.path != "/kata_overhead";
  });
  return pods;
}

const std::string& path_of(LogFolder folder, const Paths& paths) {
  return folder == LogFolder::pods ? paths.podlogs : paths.containerlogs;
}

Result<std::vector<std::string>> list_log_folder(const Paths& paths, LogFolder folder) {
  return list_folder(path_of(folder, paths));
}

void PodNames::read(const ListLogFolder& list) {
  static const RE2 kFolder("([^_]+)_([^_]+)_([0-9a-f-]+)");
  static const RE2 kLink(R"(([^_]+)_([^_]+)_([^_]+)-([0-9a-f]{8,64})\.log)");
  const auto folders = list(LogFolder::pods);
  const auto links = list(LogFolder::containers);
  if (folders) by_uid_.clear();
  if (links) by_container_id_.clear();
  problem_.reset();
  if (!folders || !links) {
    const Error& cause = folders ? links.error() : folders.error();
    problem_ = Error{"Kubernetes names are missing: " + cause.message,
                     "Point --path.podlogs and --path.containerlogs at the kubelet's log folders, "
                     "and start the daemon as root or as the packaged service once they exist",
                     cause.code};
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
    workload.owner = is_static_pod(identity.pod_uid) ? "" : owner_of_pod(workload.pod);
    if (!found->second.container.empty()) workload.container = found->second.container;
    return true;
  };
  for (std::string id = workload.container_id; id.size() >= kMinIdLength; id.pop_back()) {
    if (take(by_container_id_, id)) return;
  }
  take(by_uid_, identity.pod_uid);
}

}  // namespace llc
