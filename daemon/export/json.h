#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "export/snapshot.h"

namespace llc {

using Json = nlohmann::ordered_json;

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

// Formats the value as one line that ends in a newline.
std::string json_line(const Json& value);

// Renders /api/v1/snapshot. docs/api.md describes its fields.
std::string render_json(const Snapshot& snapshot);

}  // namespace llc
