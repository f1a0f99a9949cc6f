#include "kernel/counter_group.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include <algorithm>

namespace llc {
namespace {

struct GroupRecord {
  std::uint64_t members;
  std::uint64_t enabled;
  std::uint64_t running;
  std::array<std::uint64_t, kMaxGroupSize> counts;
};

template <typename Record>
std::optional<Record> read_record(const Fd& fd) {
  Record record{};
  if (::read(fd.get(), &record, sizeof record) <= 0) return std::nullopt;
  return record;
}

}  // namespace

Result<> CounterGroup::enable() const {
  if (ioctl(fd(0), PERF_EVENT_IOC_ENABLE, 0) != 0) return fail_errno("cannot start a counter");
  return {};
}

std::optional<CounterGroup::Reading> CounterGroup::read() const {
  const auto record = read_record<GroupRecord>(fds_.front());
  if (!record) return std::nullopt;
  // Taking a CPU offline dissolves its groups, and each member keeps its last count.
  Reading reading{Duration(record->enabled), Duration(record->running), record->counts,
                  record->members < size()};
  for (std::size_t member = 1; reading.dissolved && member < size(); ++member) {
    const auto own = read_record<std::uint64_t>(fds_[member]);
    if (!own) return std::nullopt;
    reading.counts[member] = *own;
  }
  return reading;
}

bool CounterGroup::advance(std::span<EventTick> members) {
  const auto now = read();
  if (!now || now->enabled <= last_.enabled) return false;
  for (std::size_t member = 0; member < size(); ++member) {
    members[member].count =
        now->counts[member] - std::min(now->counts[member], last_.counts[member]);
    members[member].enabled = now->enabled - last_.enabled;
    members[member].running = std::clamp(now->running - last_.running, {}, members[member].enabled);
  }
  last_ = *now;
  return !now->dissolved;
}

}  // namespace llc
