#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "recording/reader.h"

namespace llc {

// Hands over a few bytes at a time, as a pipe may.
inline Lines lines_of(std::string_view text, std::size_t most = 4093) {
  return Lines("f", [text, most](std::span<char> buffer) mutable -> Result<std::size_t> {
    const std::size_t size = text.copy(buffer.data(), std::min(buffer.size(), most));
    text.remove_prefix(size);
    return size;
  });
}

struct Reading {
  explicit Reading(std::string_view text, ReadOptions options = {}) {
    options.warn = [&](const Error& warning) { warnings.push_back(warning.text()); };
    Lines lines = lines_of(text);
    const auto read =
        read_recording(lines, options, [&](const Interval& one) { intervals.push_back(one); });
    level = read.value_or(RecordingTraits{}).level;
    if (!read) error = read.error().text();
  }

  // Each row as "END SECONDS PATH REFERENCES MISSES", then "INSTRUCTIONS CYCLES" if it has them.
  std::vector<std::string> rows() const {
    if (!error.empty()) return {error};
    std::vector<std::string> all;
    for (const Interval& interval : intervals) {
      for (const Usage& row : interval.rows) {
        all.push_back(fmt::format("{} {} {} {} {}", interval.end, interval.seconds,
                                  row.workload->path, row.references.value, row.misses.value));
        if (!row.has_cycles) continue;
        all.back() += fmt::format(" {} {}", row.instructions.value, row.cycles.value);
      }
    }
    return all;
  }

  std::vector<Interval> intervals;
  std::vector<std::string> warnings;
  std::string error;
  Level level = Level::unknown;
};

}  // namespace llc
