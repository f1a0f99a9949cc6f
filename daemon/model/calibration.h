#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "model/tick.h"

// Tells which cache a pair of counters watches, from how it answers to three pointer chases.
namespace llc {

struct Chase {
  std::uint64_t bytes = 0;
  Counts per_load;
};

// Within L2, within the last level, and far beyond it.
using Chases = std::array<Chase, 3>;

Chases size_chases(std::uint64_t l2_bytes, std::uint64_t last_level_bytes);

struct Verdict {
  std::string_view name;  // last-level, l2, l1, silent or unclear
  std::string_view meaning;

  bool is_last_level() const { return name == "last-level"; }
};

Verdict judge(const Chases& chases);

}  // namespace llc
