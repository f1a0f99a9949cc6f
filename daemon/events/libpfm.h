#pragma once

#include <string>

#include "base/result.h"
#include "events/event.h"

namespace llc {

// Whether libpfm4 has the event for any CPU of this architecture.
bool libpfm_knows(const std::string& name);

// Encodes the event for the CPU that this process runs on.
Result<Encoding> libpfm_encode(const std::string& name);

// Encodes the event "MODEL::NAME", even if this CPU is of another model.
Result<Encoding> libpfm_encode_for_model(const std::string& name);

}  // namespace llc
