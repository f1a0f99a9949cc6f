#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/config.h"

namespace llc {

// Returns the file that the systemd unit of this installation names, if there is one.
std::optional<std::string> installed_config_file();

std::optional<Error> why_cannot_listen(const std::vector<ListenAddress>& addresses);

// Looks beyond the grammar of the configuration, which was read from `file`. It fails if the daemon
// could serve nobody. Otherwise it returns what would not work as meant on this host. Those are
// only warnings, because a file may be checked on one host and used on others.
Result<std::vector<Error>> examine_configuration(const Config& config,
                                                 const std::optional<std::string>& file);

// This is --config.check.
Result<int> check_config_command(const Config& config, const std::optional<std::string>& file);

}  // namespace llc
