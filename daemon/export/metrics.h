#pragma once

#include <string>

#include "export/page.h"
#include "export/snapshot.h"

namespace llc {

// The /metrics page.
std::string render_metrics(const Snapshot& snapshot);

// Its parts, each in a file of its own.
void add_scope_metrics(Page& page, const Snapshot& snapshot);
void add_self_metrics(Page& page);

}  // namespace llc
