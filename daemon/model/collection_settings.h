#pragma once

#include <cstdint>
#include <optional>

namespace llc {

enum class Mode { sample, count };

inline const char* mode_name(Mode mode) { return mode == Mode::sample ? "sample" : "count"; }

// The longest that every PMU takes in one go.
constexpr std::uint64_t kMaxPeriod = (std::uint64_t{1} << 31) - 1;

// The `sampling` section of the configuration.
struct SamplingSettings {
  std::uint32_t rate = 100;             // samples per second, per event and CPU
  std::optional<std::uint64_t> period;  // fixed; steered if empty

  bool operator==(const SamplingSettings&) const = default;
};

}  // namespace llc
