#pragma once

#include <cstdint>
#include <optional>

namespace llc {

enum class Mode { sample, count };

// The `sampling` section of the configuration.
struct SamplingSettings {
  std::uint32_t rate = 100;             // samples per second, per event and CPU
  std::optional<std::uint64_t> period;  // fixed; steered if empty

  bool operator==(const SamplingSettings&) const = default;
};

}  // namespace llc
