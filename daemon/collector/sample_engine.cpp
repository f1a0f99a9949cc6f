#include "collector/sample_engine.h"

#include <cmath>
#include <ctime>
#include <utility>

namespace llc {

// This is less than the time between two samples at the default rate.
constexpr Duration kMaxTriggerPause = std::chrono::milliseconds(10);
// Each try of a trigger that finds no room costs the CPU's other events a tick.
constexpr Duration kTriggerRetry = std::chrono::minutes(1);

SampleEngine::SampleEngine(Kernel& kernel, Table& table, const std::vector<Event>& events,
                           SamplingSettings settings, const Paths& paths, EventLoop& loop)
    : kernel_(kernel),
      table_(table),
      events_(events),
      settings_(settings),
      paths_(paths),
      loop_(loop) {
  read_kernel_limit();
}

SampleEngine::~SampleEngine() {
  while (!groups_.empty()) SampleEngine::detach(*groups_.begin()->second.counters);
}

void SampleEngine::read_kernel_limit() {
  kernel_limit_ = read_sample_limit(paths_).value_or(kernel_limit_);
}

Result<> SampleEngine::attach_parked(const CounterGroup& group) {
  Group attached{&group};
  for (std::size_t member = 0; member < group.size(); ++member) {
    const int fd = group.sampling_fd(member);
    const std::size_t event = group.first_event() + member;
    Ring ring = TRY(kernel_.attach_sampler(fd, event));
    const auto set_period = std::bind_front(&Kernel::set_period, &kernel_, fd);
    Sampler sampler(SamplerSettings::of(events_[event], group.is_main_pair(), settings_),
                    table_.meter(group.cpu(), event), set_period);
    sampler.park();
    attached.members.push_back({ThrottleLog(std::move(ring)), std::move(sampler)});
  }
  Group& kept = groups_.emplace(key_of(group), std::move(attached)).first->second;
  for (std::size_t member = 0; member < group.size(); ++member) {
    loop_.watch(group.sampling_fd(member), [this, &kept, member] { on_wake(kept, member); });
  }
  return {};
}

Result<> SampleEngine::attach(const CounterGroup& group) {
  TRY(attach_parked(group));
  if (group.is_main_pair()) table_.set_method(group.cpu(), LLC_SAMPLING);
  start_sampling(groups_.at(key_of(group)));
  return kernel_.enable(group.fd(0));
}

void SampleEngine::detach(const CounterGroup& group) {
  if (group.is_main_pair()) table_.turn_off(group.cpu());
  if (!groups_.contains(key_of(group))) return;
  for (std::size_t member = 0; member < group.size(); ++member) {
    loop_.forget(group.sampling_fd(member));
  }
  groups_.erase(key_of(group));
}

std::vector<SampleEngine::Group*> SampleEngine::groups_on(int cpu) {
  std::vector<Group*> found;
  const auto end = groups_.lower_bound({cpu + 1, 0});
  for (auto entry = groups_.lower_bound({cpu, 0}); entry != end; ++entry) {
    found.push_back(&entry->second);
  }
  return found;
}

void SampleEngine::start_sampling(Group& group) {
  const auto reading = group.counters->read().value_or(CounterGroup::Reading{});
  for (std::size_t member = 0; member < group.members.size(); ++member) {
    group.members[member].sampler.start(
        {.at = Clock::now(), .count = reading.counts[member], .kernel_limit = kernel_limit_});
  }
  switch_triggers(group, true);
}

// A trigger takes a counter of the PMU, so it is on only while its CPU samples.
void SampleEngine::switch_triggers(Group& group, bool on) {
  group.triggers_are_on = on;
  group.retry_triggers_at.reset();
  for (std::size_t member = 0; member < group.members.size(); ++member) {
    if (!group.counters->has_trigger(member)) continue;
    const int trigger = group.counters->sampling_fd(member);
    if (on) {
      std::ignore = kernel_.enable(trigger);
    } else {
      kernel_.disable(trigger);
    }
  }
}

// Without its trigger, an event's gains would go to whichever task takes the next sample.
bool SampleEngine::has_lost_a_trigger(Group& group) {
  bool lost = false;
  for (std::size_t index = 0; group.triggers_are_on && index < group.members.size(); ++index) {
    GroupRecord record{};
    if (!group.counters->has_trigger(index) ||
        read(group.counters->sampling_fd(index), &record, sizeof record) <= 0) {
      continue;
    }
    const Duration stopped(record.enabled - record.running);
    lost |=
        stopped - std::exchange(group.members[index].trigger_stopped, stopped) > kMaxTriggerPause;
  }
  return lost;
}

// The kernel allows a number of samples in each of its ticks, and throttles at the last one.
bool SampleEngine::kernel_allows_samples() {
  read_kernel_limit();
  timespec tick{};
  clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
  return kernel_limit_ > std::round(1e9 / static_cast<double>(tick.tv_nsec));
}

void SampleEngine::start_sampling(int cpu) {
  for (Group* group : groups_on(cpu)) start_sampling(*group);
}

void SampleEngine::park(int cpu) {
  for (Group* group : groups_on(cpu)) {
    for (Member& member : group->members) member.sampler.park();
    switch_triggers(*group, false);
  }
}

// Returns true if the kernel has throttled the group anew. From Linux 6.16 it stops the whole group
// and reports that on the leader alone, so a report on any member counts for all.
bool SampleEngine::drain_rings(Group& group) {
  bool throttled_anew = false;
  for (Member& member : group.members) {
    const ThrottleLog::Throttling seen = member.log.drain();
    member.throttles += seen.times;
    group.throttled |= seen.at_all;
    throttled_anew |= seen.times > 0;
  }
  return throttled_anew;
}

// Some kernels, such as 6.12, end only the leader's throttle by themselves. That of another member
// lasts until the group is put on the counters again.
void SampleEngine::end_stuck_throttles(const Group& group) {
  const auto is_throttled = [](const Member& member) { return member.log.is_throttled(); };
  if (std::none_of(group.members.begin() + 1, group.members.end(), is_throttled)) return;
  kernel_.disable(group.counters->fd(0));
  // A group that does not start is found dead at the next tick.
  std::ignore = kernel_.enable(group.counters->fd(0));
}

void SampleEngine::on_wake(Group& group, std::size_t woken) {
  const bool throttled = drain_rings(group);
  const auto reading = group.counters->read();
  if (!reading) return;
  for (std::size_t member = 0; member < group.members.size(); ++member) {
    if (member != woken && !throttled) continue;
    group.members[member].sampler.observe({.at = Clock::now(),
                                           .count = reading->counts[member],
                                           .woken = true,
                                           .throttled = throttled,
                                           .kernel_limit = kernel_limit_});
  }
}

int SampleEngine::flush(const CpuList& /*attached*/, const CpuList& /*online*/) {
  read_kernel_limit();
  return 0;
}

void SampleEngine::close_tick(const CounterGroup& counters, std::span<EventTick> members) {
  Group& group = groups_.at(key_of(counters));
  // This comes before the rings are drained, since a throttled counter stands still too.
  if (events_[counters.first_event()].counts_every_cycle &&
      table_.method(counters.cpu()) == LLC_SAMPLING) {
    members.front().is_moving = is_moving(counters.sampling_fd(0));
  }
  const bool throttled_anew = drain_rings(group);
  const bool throttled = std::exchange(group.throttled, false);
  end_stuck_throttles(group);
  const Time now = Clock::now();
  // References and misses matter more, and must not take turns on this CPU alone.
  if (has_lost_a_trigger(group)) {
    switch_triggers(group, false);
    group.retry_triggers_at = now + kTriggerRetry;
  }
  const bool displaced = group.lacked_triggers || group.retry_triggers_at;
  if (group.retry_triggers_at && now >= *group.retry_triggers_at) start_sampling(group);
  group.lacked_triggers = group.retry_triggers_at.has_value();
  for (std::size_t index = 0; index < members.size(); ++index) {
    Member& member = group.members[index];
    member.sampler.observe({.at = now,
                            .count = counters.count(index),
                            .throttled = throttled_anew,
                            .kernel_limit = kernel_limit_});
    members[index].period = member.sampler.close_tick();
    members[index].throttles = std::exchange(member.throttles, 0);
    members[index].throttled = throttled;
    members[index].displaced = displaced;
  }
}

bool SampleEngine::advance(CounterGroup& group, std::span<EventTick> members) {
  const bool alive = group.advance(members);
  close_tick(group, members);
  return alive;
}

}  // namespace llc
