#pragma once

#include "config/config.h"

namespace llc {

// Measures and serves until SIGTERM or SIGINT. `flags` are kept for reloads. The web server's
// threads are still running when it returns, so the process must end without running static
// destructors.
Result<> run_daemon(const Config& config, const Flags& flags);

}  // namespace llc
