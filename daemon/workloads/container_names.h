#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/paths.h"
#include "base/result.h"

// Reads the names of containers from the files in which Docker and Podman keep their state. Only
// root may read those files, so the daemon leaves this to its helper process.
namespace llc {

enum class ContainerRuntime : std::int32_t { docker, podman };

constexpr std::size_t kContainerIdLength = 64;
constexpr std::size_t kMaxContainerName = 255;

// Returns nothing if this `runtime` label is not one whose names can be read.
std::optional<ContainerRuntime> runtime_with_names(std::string_view runtime);

// The error's code is ESRCH if the runtime's files were readable and do not have the container.
Result<std::string> read_container_name(const Paths& paths, ContainerRuntime runtime,
                                        const std::string& id);
using ReadContainerName = std::function<Result<std::string>(ContainerRuntime, const std::string&)>;

// These return the name in Docker's config.v2.json, and in Podman's containers.json.
Result<std::string> name_in_docker_config(std::string_view text);
Result<std::string> name_in_podman_list(std::string_view text, const std::string& id);

// Explains the error code of read_container_name() to an operator.
Error container_name_problem(const Paths& paths, ContainerRuntime runtime, int code);

}  // namespace llc
