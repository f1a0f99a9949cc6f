#pragma once

#include <string>

#include "export/page.h"
#include "export/snapshot.h"

namespace llc {

// Renders the /metrics page.
std::string render_metrics(const Snapshot& snapshot);

// These parts of the page have source files of their own.
void add_scope_metrics(Page& page, const Snapshot& snapshot);
void add_self_metrics(Page& page);

}  // namespace llc
