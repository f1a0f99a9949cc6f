#include "workloads/identity.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <initializer_list>

#include "base/text.h"

namespace llc {
namespace {

// Each pattern starts with a greedy .* to find the innermost container, unless its layout only
// exists at the root.
std::vector<CgroupRule> layout_rows() {
  const std::string id = "([0-9a-f]{64})";
  const auto by_id = [](const char* runtime, const std::string& match) {
    return CgroupRule{.match = match, .runtime = runtime, .container_id = "$1"};
  };
  const auto by_name = [](const char* runtime, const char* match, bool escaped = false) {
    return CgroupRule{.match = match, .runtime = runtime, .container = "$1", .escaped = escaped};
  };
  return {
      by_id("docker", ".*/docker-" + id + R"(\.scope)"),
      by_id("docker", ".*/docker/" + id),
      by_id("containerd", ".*/(?:cri-containerd|nerdctl)-" + id + R"(\.scope)"),
      by_id("containerd", ".*:cri-containerd:" + id),
      // With the kubelet's cgroupfs driver, containerd and Docker use the same path.
      by_id("", ".*/pod[0-9a-f-]{32,36}/" + id),
      by_id("cri-o", ".*/crio-" + id + R"((?:\.scope)?)"),
      by_id("podman", ".*/libpod-(?:payload-)?" + id + R"((?:\.scope)?)"),
      by_id(kKata, "/kata_overhead/" + id),
      by_id(kKata, ".*/kata_" + id),
      by_name("lxc", R"(.*/lxc\.payload\.([^/]+))"),
      by_name("libvirt", R"(.*/machine-(?:qemu|lxc)\\x2d\d+\\x2d([^/]+)\.scope)", true),
      by_name("libvirt", R"(.*/(?:qemu|lxc)-\d+-([^/]+)\.libvirt-(?:qemu|lxc))"),
      by_name("systemd-nspawn", R"(.*/systemd-nspawn@([^/]+)\.service)", true),
      by_name("systemd-machined", R"(.*/machine\.slice/machine-([^/]+)\.scope)", true),
      by_name("slurm", R"(.*/[^/]*slurmstepd[^/]*\.scope/job_(\d+))"),
      // From version 26.05, Slurm names a job's folder after its SLUID by default.
      by_name("slurm", R"(.*/[^/]*slurmstepd[^/]*\.scope/(s[0-9A-Z]{13}))"),
      by_name("pbs", R"(.*/[^/]*pbs[^/]*\.service/(?:jobs|jobid)/([^/]+))"),
      // The folder is named after the scratch folder, the slot and the host.
      by_name(kHtCondor, R"(.*condor.*_(slot\d+(?:_\d+)?)@[^/]+)"),
      by_name(kHtCondor, R"(.*_(slot\d+(?:_\d+)?)@[^/]+\.scope)"),
      by_name("proxmox", R"(/lxc/(\d+))"),
      by_name("proxmox", R"(/qemu\.slice/(\d+)\.scope)"),
  };
}

const std::deque<CompiledRule>& built_in_layouts() {
  static const auto kLayouts = [] {
    std::deque<CompiledRule> layouts;
    for (CgroupRule& row : layout_rows()) {
      row.match = "^" + row.match + "(?:/|$)";
      layouts.emplace_back(std::move(row));
    }
    return layouts;
  }();
  return kLayouts;
}

// Of two layouts that match the same folder, the earlier one wins.
std::optional<CompiledRule::Match> innermost_container(std::string_view path) {
  std::optional<CompiledRule::Match> innermost;
  for (const CompiledRule& layout : built_in_layouts()) {
    auto match = layout.match(path);
    if (match && (!innermost || match->path.size() > innermost->path.size())) {
      innermost = std::move(match);
    }
  }
  return innermost;
}

// Returns the path up to the innermost folder that has one of the suffixes. It is empty if none
// has.
std::string_view innermost_with(std::string_view path,
                                std::initializer_list<std::string_view> suffixes) {
  const auto ends_path = [&](std::string_view suffix) { return path.ends_with(suffix); };
  while (!path.empty() && std::ranges::none_of(suffixes, ends_path)) {
    path = path.substr(0, path.rfind('/'));
  }
  return path;
}

std::string_view innermost_unit(std::string_view path) {
  return innermost_with(path, {".service", ".scope"});
}

std::string_view cut_at_depth(std::string_view path, int depth) {
  std::size_t end = 0;
  for (; depth > 0 && end != std::string_view::npos; --depth) end = path.find('/', end + 1);
  return path.substr(0, end);
}

// systemd writes a byte that a unit's name cannot hold as \xNN.
std::string unescape(std::string_view text) {
  const std::string bytes = original_bytes(text);
  std::string plain;
  for (std::string_view name = bytes; !name.empty();) {
    const auto byte = name.starts_with("\\x") && name.size() >= 4
                          ? parse_integer<unsigned char>(name.substr(2, 2), 16)
                          : std::nullopt;
    plain += byte ? static_cast<char>(*byte) : name.front();
    name.remove_prefix(byte ? 4 : 1);
  }
  return printable(plain);
}

std::string last_unit_name(std::string_view path) {
  return unescape(path.substr(path.rfind('/') + 1));
}

// Returns getty@.service for getty@tty1.service, and nothing for a unit that is not an instance. A
// scope has no template, whatever its name.
std::string template_of(const std::string& unit) {
  const std::size_t at = unit.find('@');
  if (at == std::string::npos || !unit.ends_with(".service")) return "";
  return unit.substr(0, at) + "@.service";
}

// Works out the labels of the workload whose `cgroup` label is `path`.
Identity describe(std::string_view path, const std::optional<CompiledRule::Match>& container) {
  const std::string_view unit = innermost_unit(path);
  Identity identity{{.path = std::string(path),
                     .unit = last_unit_name(unit),
                     .slice = last_unit_name(innermost_with(path, {".slice"}))}};
  Workload& workload = identity.workload;
  if (container) {
    const CgroupRule& layout = *container->rule;
    workload.runtime = layout.runtime;
    workload.container_id = container->expand(layout.container_id).value_or("");
    workload.container = container->expand(layout.container).value_or("");
    if (layout.escaped) workload.container = unescape(workload.container);
    workload.subgroup = path.substr(container->path.size());
  } else if (!unit.empty()) {
    workload.subgroup = path.substr(unit.size());
    // Workloads of one owner share a baseline, which the parts of a unit must not.
    if (workload.subgroup.empty()) workload.owner = template_of(workload.unit);
  }
  identity.pod_uid = pod_uid_in(workload.path);
  return identity;
}

std::string printable_path(std::string_view cgroup) {
  std::vector<std::string_view> folders = split(cgroup, '/');
  std::erase(folders, "");
  return printable(fmt::format("/{}", fmt::join(folders, "/")));
}

}  // namespace

std::string pod_uid_in(const std::string& path) {
  static const RE2 kPod(".*[/-]pod([0-9a-f][0-9a-f_-]{31,35})");
  std::string uid;
  RE2::PartialMatch(path, kPod, &uid);
  std::ranges::replace(uid, '_', '-');
  return uid;
}

Layouts::Layouts(const CgroupSettings& settings)
    : rules_(settings.rules.begin(), settings.rules.end()), depth_(settings.depth) {}

Identity Layouts::identify(std::string_view cgroup) const {
  std::string path = printable_path(cgroup);
  Identity identity = identify_printable(path);
  identity.workload.found_at = std::move(path);
  return identity;
}

Identity Layouts::identify_without_rules(std::string_view cgroup) const {
  return identify_by_layout(printable_path(cgroup));
}

Identity Layouts::identify_printable(std::string_view path) const {
  for (const CompiledRule& rule : rules_) {
    const auto match = rule.match(path);
    if (!match) continue;
    // A merged workload has no other labels, because its cgroups need not agree on them.
    const std::string name = match->expand(match->rule->name).value_or("");
    Identity identity = is_usable_name(name)
                            ? Identity{{.path = name}}
                            : describe(match->path, innermost_container(match->path));
    identity.by_rule = true;
    return identity;
  }
  return identify_by_layout(path);
}

Identity Layouts::identify_by_layout(std::string_view path) const {
  if (const auto container = innermost_container(path)) return describe(container->path, container);
  const std::string_view unit = innermost_unit(path);
  return describe(unit.empty() ? cut_at_depth(path, depth_) : unit, std::nullopt);
}

}  // namespace llc
