#pragma once

#include <string>

#include "export/snapshot.h"

namespace llc {

// Renders the page at /. It loads nothing else and runs no script.
std::string render_status_page(const Snapshot& snapshot, const std::string& telemetry_path);

}  // namespace llc
