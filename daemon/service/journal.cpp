#include "service/journal.h"

#include <fmt/core.h>
#include <systemd/sd-daemon.h>

namespace llc {
namespace {

// Some problems name a cgroup, so without a limit the set of logged lines could grow for ever.
constexpr std::size_t kMaxLines = 200;

std::string status_of(const Snapshot& snapshot) {
  if (snapshot.not_ready) return "not ready: " + snapshot.not_ready->message;
  const Event& references = snapshot.events[kReferences];
  const Event& misses = snapshot.events[kMisses];
  return fmt::format("measuring {} and {} (level {}) on {} of {} CPUs, in {} mode", references.spec,
                     misses.spec, level_name(pair_level(references, misses)), snapshot.attached,
                     snapshot.topology.cpus.size(), mode_name(snapshot.mode));
}

}  // namespace

void Journal::log_once(LogLevel level, const std::string& line) {
  if (logged_.size() < kMaxLines && logged_.insert(line).second) log(level, line);
}

void Journal::report(const Snapshot& snapshot) {
  const std::string status = status_of(snapshot);
  if (status != status_) sd_notify(0, ("STATUS=" + status).c_str());
  status_ = status;
  if (snapshot.not_ready) {
    log_once(LogLevel::error, "not ready: " + snapshot.not_ready->text());
  } else {
    log_once(LogLevel::info, status);
  }
  for (const Error& problem : snapshot.problems) log_once(LogLevel::warn, problem.text());
  for (const MissingEvent& event : snapshot.missing) {
    if (event.reason != snapshot.not_ready) {
      log_once(LogLevel::info,
               fmt::format("the event {} is not available: {}", event.name, event.reason.message));
    }
  }
}

}  // namespace llc
