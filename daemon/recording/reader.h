#pragma once

#include <functional>
#include <optional>
#include <string>

#include "events/event.h"
#include "model/usage.h"
#include "recording/lines.h"
#include "workloads/settings.h"

namespace llc {

constexpr std::size_t kMaxRecordedWorkloads = 100'000;
constexpr std::size_t kMaxIntervalRows = 100'000;

struct ReadOptions {
  CgroupSettings cgroups;
  // The names of these two events in perf's output, if they are not among the usual ones.
  std::optional<std::string> references;
  std::optional<std::string> misses;
  std::function<void(const Error&)> warn;
};

using TakeInterval = std::function<void(const Interval&)>;

// Reads a recording by cgroup or the output of `perf stat -I`, and hands over its intervals in the
// order of time. Returns the cache level of its events. It looks at nothing else of this host.
Result<Level> read_recording(Lines& lines, const ReadOptions& options, const TakeInterval& take);

}  // namespace llc
