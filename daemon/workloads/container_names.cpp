#include "workloads/container_names.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/text.h"

namespace llc {
namespace {

constexpr std::size_t kMaxStateFileBytes = std::size_t{8} << 20;

tl::unexpected<Error> unknown_container() { return fail_errno("no such container", ESRCH); }
tl::unexpected<Error> unknown_format() { return fail_errno("unknown file format", EBADMSG); }

// Both runtimes allow only these characters in a name. Docker stores a slash in front of it.
Result<std::string> checked_name(const nlohmann::json& value) {
  static const RE2 kName("/?([a-zA-Z0-9][a-zA-Z0-9_.-]*)");
  std::string name;
  if (value.is_string() && RE2::FullMatch(value.get<std::string>(), kName, &name) &&
      name.size() <= kMaxContainerName) {
    return name;
  }
  return unknown_format();
}

Result<std::string> read_docker_name(const std::string& root, const std::string& id) {
  const auto text =
      read_file(fmt::format("{}/containers/{}/config.v2.json", root, id), kMaxStateFileBytes);
  if (text) return name_in_docker_config(*text);
  const bool only_this_is_missing =
      text.error().code == ENOENT && list_folder(root + "/containers");
  return only_this_is_missing ? unknown_container() : fail(text.error());
}

// Each storage driver has a folder, such as overlay-containers. Containers that were started with
// --rm are in a list of their own.
Result<std::string> read_podman_name(const std::string& root, const std::string& id) {
  const auto folders = TRY(list_folder(root));
  Result<std::string> outcome = unknown_container();
  for (const std::string& folder : folders) {
    if (!folder.ends_with("-containers")) continue;
    for (const char* list : {"containers.json", "volatile-containers.json"}) {
      auto name =
          read_file(fmt::format("{}/{}/{}", root, folder, list), kMaxStateFileBytes)
              .and_then([&](const std::string& text) { return name_in_podman_list(text, id); });
      if (name) return name;
      if (name.error().code != ENOENT && name.error().code != ESRCH) outcome = name;
    }
  }
  return outcome;
}

}  // namespace

std::optional<ContainerRuntime> runtime_with_names(std::string_view runtime) {
  if (runtime == "docker") return ContainerRuntime::docker;
  if (runtime == "podman") return ContainerRuntime::podman;
  return std::nullopt;
}

Result<std::string> name_in_docker_config(std::string_view text) {
  auto config = nlohmann::json::parse(text, nullptr, false);
  return config.is_object() ? checked_name(config["Name"]) : unknown_format();
}

Result<std::string> name_in_podman_list(std::string_view text, const std::string& id) {
  auto containers = nlohmann::json::parse(text, nullptr, false);
  if (!containers.is_array()) return unknown_format();
  for (nlohmann::json& container : containers) {
    if (!container.is_object() || container["id"] != id) continue;
    const nlohmann::json& names = container["names"];
    return names.is_array() && !names.empty() ? checked_name(names[0]) : unknown_format();
  }
  return unknown_container();
}

Result<std::string> read_container_name(const Paths& paths, ContainerRuntime runtime,
                                        const std::string& id) {
  // The id becomes part of a path, and it comes from a less privileged process.
  if (id.size() != kContainerIdLength ||
      id.find_first_not_of("0123456789abcdef") != std::string::npos) {
    return fail_errno("not a container id", EINVAL);
  }
  return runtime == ContainerRuntime::docker ? read_docker_name(paths.docker, id)
                                             : read_podman_name(paths.podman, id);
}

Error container_name_problem(const Paths& paths, ContainerRuntime runtime, int code) {
  const bool docker = runtime == ContainerRuntime::docker;
  Error problem = errno_error(
      fmt::format("cannot read the names of {} containers in {}", docker ? "Docker" : "Podman",
                  printable(docker ? paths.docker : paths.podman)),
      code);
  if (code == EACCES) {
    problem.remedy = "Grant CAP_DAC_READ_SEARCH, as the packaged systemd unit does";
  } else if (!is_transient(code)) {
    problem.remedy = docker ? "Point --path.docker at Docker's data-root"
                            : "Point --path.podman at Podman's graphroot";
  }
  return problem;
}

}  // namespace llc
