#include "incidents/family.h"

#include <algorithm>
#include <cctype>
#include <optional>

namespace llc {
namespace {

// An id is a run of hex digits that is too long for a word, or that has three decimal digits.
// Only the last folder loses its ids, because those above it tell users and tenants apart.
std::string without_ids(std::string_view path) {
  const auto is_digit = [](unsigned char letter) { return std::isdigit(letter) != 0; };
  std::string rest(path.substr(0, path.rfind('/') + 1));
  path.remove_prefix(rest.size());
  while (!path.empty()) {
    const std::string_view run =
        path.substr(0, std::max<std::size_t>(path.find_first_not_of("0123456789abcdef"), 1));
    if (run.size() < 8 && std::ranges::count_if(run, is_digit) < 3) rest += run;
    path.remove_prefix(run.size());
  }
  return rest;
}

std::optional<std::string> family_of(const Workload& workload) {
  if (!workload.pod.empty()) {
    const std::string& owner = workload.owner.empty() ? workload.pod : workload.owner;
    return workload.pod_namespace + "/" + owner + "/" + workload.container + workload.subgroup;
  }
  const bool unnamed = !workload.container_id.empty() && workload.container.empty();
  if (unnamed || workload.runtime == "slurm" || workload.runtime == "proxmox") return std::nullopt;
  // The number in a slice's name, or in one that a rule has made, is a user's or a tenant's.
  if (!workload.path.starts_with('/') || workload.path.ends_with(".slice")) return workload.path;
  return without_ids(workload.path) + workload.container;
}

}  // namespace

bool are_related(const Workload& one, const Workload& another) {
  const auto family = family_of(one);
  return family && family == family_of(another);
}

bool is_same_job(const Workload& one, const Workload& another) {
  return one.path == another.path || are_related(one, another);
}

bool have_one_owner(const Workload& one, const Workload& another) {
  return !one.pod.empty() && !one.owner.empty() && !one.container.empty() &&
         one.owner == another.owner && are_related(one, another);
}

}  // namespace llc
