#pragma once

#include <cstdio>
#include <string_view>

#include "base/result.h"

namespace llc {

// Writes it all, at once.
inline Result<> write_text(std::string_view text, std::FILE* stream = stdout) {
  const bool written = std::fwrite(text.data(), 1, text.size(), stream) == text.size();
  if (!written || std::fflush(stream) != 0) return fail_errno("cannot write the output");
  return {};
}

}  // namespace llc
