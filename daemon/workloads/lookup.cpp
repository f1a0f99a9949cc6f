#include "workloads/lookup.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/cgroup_walk.h"
#include "base/text.h"

namespace llc {
namespace {

constexpr std::size_t kShortIdLength = 12;
constexpr std::size_t kMaxPathsInError = 5;

struct NamedCgroup {
  std::string path;
  WorkloadPtr workload;
};

// Returns the path inside the mount if `text` is the path of an existing cgroup.
std::optional<std::string> as_folder(std::string text, const std::string& mount) {
  if (is_within(text, mount)) text.erase(0, mount.size());
  std::string path = std::filesystem::path("/" + text + "/").lexically_normal();
  while (path.size() > 1 && path.back() == '/') path.pop_back();
  std::error_code unreadable;
  if (!std::filesystem::is_directory(mount + path, unreadable)) return std::nullopt;
  return path;
}

// Returns every cgroup with its workload. The cgroups below one follow it directly.
std::vector<NamedCgroup> all_cgroups(WorkloadResolver& resolver, Time now = {}) {
  std::vector<NamedCgroup> all;
  walk_cgroups(resolver.mount(), {"/"}, [&](const CgroupFolder& cgroup) {
    all.push_back({cgroup.path, resolver.name(cgroup.path, now)});
    return true;
  });
  return all;
}

Result<CgroupFolders> find_by_name(const std::string& name, WorkloadResolver& resolver) {
  const std::vector<NamedCgroup> all = all_cgroups(resolver);
  CgroupFolders found{resolver.mount()};
  std::set<std::string> labels;
  for (const auto fits : {has_name, is_container}) {
    for (const auto& [path, workload] : all) {
      if (!found.paths.empty() && is_within(path, found.paths.back())) continue;
      if (!fits(*workload, name)) continue;
      found.paths.push_back(path);
      // A pod is one thing, although Kata keeps a part of it outside the pod's cgroup.
      const bool is_whole_pod = !workload->pod.empty() && workload->container.empty();
      labels.insert(is_whole_pod ? workload->name() : workload->path);
    }
    if (!labels.empty()) break;
  }
  if (labels.empty()) {
    return fail(fmt::format("there is no cgroup {} in {}, and no workload has that name",
                            printable_again(name), printable(found.mount)),
                "`llc-exporter stat --by cgroup` lists the names. If the daemon does not use the "
                "installed configuration, pass its --config.file");
  }
  if (labels.size() > 1) {
    std::vector<std::string> shown(labels.begin(), labels.end());
    shown.resize(std::min(shown.size(), kMaxPathsInError));
    return fail(fmt::format("{} workloads are called {}", labels.size(), printable_again(name)),
                fmt::format("Give the path of one, such as {}", fmt::join(shown, " or ")));
  }
  std::ranges::sort(found.paths);
  return found;
}

}  // namespace

bool has_name(const Workload& workload, const std::string& name) {
  return workload.name() == name || workload.path == name;
}

bool is_container(const Workload& workload, const std::string& name) {
  if (name.empty() || !workload.subgroup.empty()) return false;
  const Workload unnamed{.runtime = workload.runtime, .container_id = workload.container_id};
  return workload.container == name || unnamed.name() == name ||
         (name.size() >= kShortIdLength && workload.container_id.starts_with(name));
}

std::vector<WorkloadPtr> all_workloads(WorkloadResolver& resolver) {
  std::vector<WorkloadPtr> all;
  for (NamedCgroup& cgroup : all_cgroups(resolver)) all.push_back(std::move(cgroup.workload));
  return all;
}

bool CgroupFolders::contains(const std::string& cgroup) const {
  return std::ranges::any_of(paths, [&](const auto& path) { return is_within(cgroup, path); });
}

Result<CgroupFolders> find_cgroups(const std::string& name_or_path, const CgroupSettings& settings,
                                   const Paths& paths) {
  // The name may come from a daemon that reads container names, although these settings do not.
  CgroupSettings with_names = settings;
  with_names.container_names = true;
  WorkloadResolver resolver(with_names, paths);
  resolver.read_all_names_at_once();
  const std::string& mount = resolver.mount();
  if (mount.empty()) return fail(resolver.problems().front());
  const auto folder = as_folder(name_or_path, mount);
  if (folder && name_or_path.starts_with('/')) return CgroupFolders{mount, {*folder}};
  // Without a leading slash, a workload's name comes before a folder of the same name.
  auto named = find_by_name(name_or_path, resolver);
  if (!named && folder) return CgroupFolders{mount, {*folder}};
  return named;
}

std::vector<Error> idle_filters(const CgroupSettings& settings, WorkloadResolver& resolver) {
  const std::array lists{std::pair("cgroups.include", &settings.include),
                         std::pair("cgroups.exclude", &settings.exclude),
                         std::pair("cgroups.keep", &settings.keep),
                         std::pair("incidents.ignore", &settings.ignore)};
  const bool has_filters =
      std::ranges::any_of(lists, [](const auto& list) { return !list.second->empty(); });
  if (resolver.mount().empty() || (!has_filters && settings.rules.empty())) return {};
  const std::vector<NamedCgroup> all = all_cgroups(resolver, Clock::now());
  std::vector<Error> hints;
  const auto check = [&](const char* key, std::size_t index, const auto& matches) {
    if (std::ranges::any_of(all, matches)) return;
    hints.push_back(
        {fmt::format("item {} of {} matches no cgroup at present", index + 1, key),
         "If it should, compare it with `llc-exporter stat --by cgroup --json`. It is a "
         "regular expression, so letter case matters and .* is the wildcard"});
  };
  for (std::size_t i = 0; i < settings.rules.size(); ++i) {
    const CompiledRule rule(settings.rules[i]);
    check("cgroups.rules", i,
          [&](const NamedCgroup& one) { return rule.match(printable(one.path)).has_value(); });
  }
  for (const auto& [key, selectors] : lists) {
    for (std::size_t i = 0; i < selectors->size(); ++i) {
      const Selector& item = (*selectors)[i];
      const bool needs_names = item.container || item.pod || item.pod_namespace || item.owner;
      if (needs_names && resolver.lacks_names()) continue;
      const Filters only({.exclude = {item}});
      check(key, i, [&](const NamedCgroup& one) { return only.excludes(*one.workload); });
    }
  }
  return hints;
}

}  // namespace llc
