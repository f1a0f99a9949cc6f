#pragma once

#include <cstdint>

namespace llc {

// Execute breakpoints at these addresses stand in for a cache reference and a cache miss.
constexpr std::uintptr_t kReferenceAddress = 0x11c00000000;
constexpr std::uintptr_t kMissAddress = kReferenceAddress + 0x40;

}  // namespace llc
