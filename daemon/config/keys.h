#pragma once

#include "config/config.h"
#include "config/document.h"

namespace llc {

// Sets what the document names. An error starts with its line.
Result<> apply_document(const YamlNode& document, Config& config);

}  // namespace llc
