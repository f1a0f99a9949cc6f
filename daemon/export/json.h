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

// One line, with its line end.
std::string json_line(const Json& value);

// What /api/v1/snapshot serves, as docs/api.md describes it.
std::string render_json(const Snapshot& snapshot);

}  // namespace llc
