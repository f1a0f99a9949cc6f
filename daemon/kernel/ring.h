#pragma once

#include <cstdint>

#include "kernel/mapping.h"

namespace llc {

// The ring of a sampling event. It carries no samples worth reading, but the kernel reports
// throttling nowhere else.
class Ring {
 public:
  struct Throttling {
    std::uint64_t times = 0;
    bool at_all = false;
  };

  static Result<Ring> map(int fd);

  // What happened since the last call.
  Throttling drain();

 private:
  Mapping memory_;
  bool throttled_ = false;
};

}  // namespace llc
