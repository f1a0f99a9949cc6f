#pragma once

#include "config/config.h"
#include "config/document.h"

namespace llc {

// Sets what the document names. An error starts with its line.
Result<> apply_document(const Node& document, Config& config);

}  // namespace llc
