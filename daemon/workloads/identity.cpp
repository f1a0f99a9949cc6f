#include "workloads/identity.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/text.h"

namespace llc {
namespace {

enum class Captures { id, name, escaped_name };

// A layout describes how a runtime names its cgroups. The pattern must match the end of
// "PARENT/FOLDER".
struct Layout {
  const char* runtime;
  Captures captures;
  RE2 pattern;

  Layout(const char* runtime_name, Captures what, const std::string& text)
      : runtime(runtime_name), captures(what), pattern("(?s)" + text + "$", RE2::Latin1) {}
};

const auto& layouts() {
  static const std::string kId = "([0-9a-f]{64})";
  static const std::array<Layout, 12> kLayouts{{
      {"docker", Captures::id, "/docker-" + kId + R"(\.scope)"},
      {"docker", Captures::id, "^docker/" + kId},
      {"containerd", Captures::id, "/(?:cri-containerd|nerdctl)-" + kId + R"(\.scope)"},
      {"containerd", Captures::id, ":cri-containerd:" + kId},
      {"containerd", Captures::id, "^pod[0-9a-f-]{32,36}/" + kId},
      {"cri-o", Captures::id, "/crio-" + kId + R"((?:\.scope)?)"},
      {"podman", Captures::id, "/libpod-(?:payload-)?" + kId + R"((?:\.scope)?)"},
      {"lxc", Captures::name, R"(/lxc\.payload\.(.+))"},
      {"libvirt", Captures::escaped_name, R"(/machine-(?:qemu|lxc)\\x2d\d+\\x2d(.+)\.scope)"},
      {"libvirt", Captures::name, R"(/(?:qemu|lxc)-\d+-(.+)\.libvirt-(?:qemu|lxc))"},
      {"systemd-nspawn", Captures::escaped_name, R"(/systemd-nspawn@(.+)\.service)"},
      {"systemd-machined", Captures::escaped_name, R"(^machine\.slice/machine-(.+)\.scope)"},
  }};
  return kLayouts;
}

// systemd writes a byte that a unit's name cannot hold as \xNN.
std::string unescape(std::string_view name) {
  std::string plain;
  while (!name.empty()) {
    const auto byte = name.starts_with("\\x") && name.size() >= 4
                          ? parse_integer<unsigned char>(name.substr(2, 2), 16)
                          : std::nullopt;
    plain += byte ? static_cast<char>(*byte) : name.front();
    name.remove_prefix(byte ? 4 : 1);
  }
  return plain;
}

bool is_unit(std::string_view folder) {
  return folder.ends_with(".service") || folder.ends_with(".scope");
}

bool read_container(std::string_view parent, std::string_view folder, Workload& workload) {
  const std::string both = fmt::format("{}/{}", parent, folder);
  for (const Layout& layout : layouts()) {
    std::string captured;
    if (!RE2::PartialMatch(both, layout.pattern, &captured)) continue;
    if (layout.captures == Captures::escaped_name) captured = unescape(captured);
    workload.runtime = layout.runtime;
    if (layout.captures == Captures::id) {
      workload.container_id = printable(captured);
    } else {
      workload.container = printable(captured);
    }
    return true;
  }
  return false;
}

// Returns how many of the leading folders make up the workload's path.
std::size_t find_owner(std::span<const std::string_view> folders, int depth, Workload& workload) {
  for (std::size_t end = folders.size(); end > 0; --end) {
    if (read_container(end > 1 ? folders[end - 2] : "", folders[end - 1], workload)) return end;
  }
  const auto unit = std::find_if(folders.rbegin(), folders.rend(), is_unit);
  if (unit != folders.rend()) return folders.rend() - unit;
  return std::min<std::size_t>(folders.size(), depth);
}

}  // namespace

Identity identify(std::string_view path, int depth) {
  std::vector<std::string_view> folders = split(path, '/');
  std::erase(folders, "");
  Identity identity;
  Workload& workload = identity.workload;
  folders.resize(find_owner(folders, depth, workload));
  workload.path = printable(fmt::format("/{}", fmt::join(folders, "/")));

  const auto unit = std::find_if(folders.rbegin(), folders.rend(), is_unit);
  if (unit != folders.rend()) workload.unit = printable(unescape(*unit));

  static const RE2 kPod(".*[/-]pod([0-9a-f][0-9a-f_-]{31,35})");
  RE2::PartialMatch(workload.path, kPod, &identity.pod_uid);
  std::ranges::replace(identity.pod_uid, '_', '-');
  return identity;
}

}  // namespace llc
