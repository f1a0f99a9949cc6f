#include "perf/counter_group.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include <algorithm>

namespace llc {
namespace {

template <typename Record>
std::optional<Record> read_record(int fd) {
  Record record{};
  if (::read(fd, &record, sizeof record) <= 0) return std::nullopt;
  return record;
}

}  // namespace

std::optional<bool> is_moving(int leader) {
  const auto first = read_record<GroupRecord>(leader);
  const auto second = read_record<GroupRecord>(leader);
  if (!first || !second || second->running == first->running) return std::nullopt;
  return second->counts[0] != first->counts[0];
}

Result<> enable_counter(int fd) {
  if (ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) != 0) return fail_errno("cannot start a counter");
  return {};
}

std::optional<CounterGroup::Reading> CounterGroup::read() const {
  const auto record = read_record<GroupRecord>(fd(0));
  if (!record) return std::nullopt;
  // The members of a dissolved group keep their last counts, and must be read one by one.
  Reading reading{Duration(record->enabled), Duration(record->running), record->counts,
                  record->members < size()};
  for (std::size_t member = 1; reading.dissolved && member < size(); ++member) {
    const auto own = read_record<std::uint64_t>(fd(member));
    if (!own) return std::nullopt;
    reading.counts[member] = *own;
  }
  return reading;
}

bool CounterGroup::advance(std::span<EventTick> members) {
  const auto reading = read();
  if (!reading || reading->enabled <= last_.enabled) return false;
  for (std::size_t member = 0; member < size(); ++member) {
    members[member].fell = reading->counts[member] < last_.counts[member];
  }
  advance_to(*reading, members);
  return !reading->dissolved;
}

void CounterGroup::advance_to(const Reading& reading, std::span<EventTick> members) {
  // A reading from the BPF program can be older than the last one from the kernel.
  const Duration enabled = std::max(reading.enabled - last_.enabled, Duration{});
  const Duration running = std::clamp(reading.running - last_.running, Duration{}, enabled);
  last_.enabled += enabled;
  last_.running = std::max(last_.running, reading.running);
  for (std::size_t member = 0; member < size(); ++member) {
    const std::uint64_t total = std::max(reading.counts[member], last_.counts[member]);
    members[member].count = total - last_.counts[member];
    members[member].enabled = enabled;
    members[member].running = running;
    last_.counts[member] = total;
  }
}

}  // namespace llc
