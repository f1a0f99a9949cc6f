#include "kernel/sample_engine.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <limits>

#include "base/files.h"

namespace llc {

SampleEngine::SampleEngine(const BpfObject& bpf, const Table& table,
                           const std::vector<Event>& events, SamplingSettings settings,
                           const Paths& paths, EventLoop& loop)
    : bpf_(bpf),
      table_(table),
      events_(events),
      settings_(settings),
      limit_file_(paths.procfs + "/sys/kernel/perf_event_max_sample_rate"),
      loop_(loop) {
  read_kernel_limit();
}

SampleEngine::~SampleEngine() {
  for (const auto& entry : samplers_) loop_.forget(entry.first);
}

void SampleEngine::read_kernel_limit() {
  if (const auto limit = read_integer(limit_file_)) kernel_limit_ = static_cast<double>(*limit);
}

llc_meter& SampleEngine::meter(const Sampler& sampler) const {
  return table_.meter(sampler.group->cpu(), sampler.group->first_event() + sampler.member);
}

Result<> SampleEngine::attach(const CounterGroup& group) {
  for (std::size_t member = 0; member < group.size(); ++member) {
    const int fd = group.fd(member);
    const std::size_t event = group.first_event() + member;
    auto ring = Ring::map(fd);
    if (!ring) {
      return fail(ring.error().message, "Raise kernel.perf_event_mlock_kb or LimitMEMLOCK=");
    }
    if (ioctl(fd, PERF_EVENT_IOC_SET_BPF, bpf_.program(sampler_name(event))) != 0) {
      return fail_errno("cannot attach a sampler to " + events_[event].spec);
    }
    const std::uint64_t period = settings_.period.value_or(events_[event].min_period);
    Sampler fresh{&group,
                  member,
                  std::move(*ring),
                  PeriodController(settings_.rate, period, Clock::now()),
                  {.period = period}};
    Sampler& sampler = samplers_.emplace(fd, std::move(fresh)).first->second;
    llc_meter& own = meter(sampler);
    own.last = own.restart_at = 0;
    own.wake_at = settings_.period ? std::numeric_limits<__u64>::max()
                                   : own.samples + sampler.controller.samples_before_wake();
    loop_.watch(fd, [this, &sampler] { on_wake(sampler); });
  }
  return group.enable();
}

void SampleEngine::detach(const CounterGroup& group) {
  for (std::size_t member = 0; member < group.size(); ++member) {
    loop_.forget(group.fd(member));
    samplers_.erase(group.fd(member));
  }
}

// True if the event was throttled anew.
bool SampleEngine::drain_ring(Sampler& sampler) {
  const Ring::Throttling seen = sampler.ring.drain();
  sampler.tick.throttles += seen.times;
  sampler.tick.throttled |= seen.at_all;
  return seen.times > 0;
}

void SampleEngine::look(Sampler& sampler, PeriodController::Look look) {
  if (look.throttled) read_kernel_limit();
  look.kernel_limit = kernel_limit_;
  llc_meter& own = meter(sampler);
  if (sampler.controller.steer(look)) {
    std::uint64_t period = sampler.controller.period();
    shared(own.restart_at) = look.count;
    ioctl(sampler.group->fd(sampler.member), PERF_EVENT_IOC_PERIOD, &period);
    if (look.woken) sampler.tick.period = std::max(sampler.tick.period, period);
  }
  shared(own.wake_at) = shared(own.samples) + sampler.controller.samples_before_wake();
}

void SampleEngine::on_wake(Sampler& sampler) {
  const bool throttled = drain_ring(sampler);
  if (settings_.period) return;
  if (const auto reading = sampler.group->read()) {
    look(sampler, {Clock::now(), reading->counts[sampler.member], true, throttled});
  }
}

void SampleEngine::complete(const CounterGroup& group, std::span<EventTick> members) {
  const Time now = Clock::now();
  bool group_throttled = false;
  for (std::size_t member = 0; member < group.size(); ++member) {
    Sampler& sampler = samplers_.at(group.fd(member));
    const bool throttled = drain_ring(sampler);
    if (!settings_.period && (throttled || sampler.controller.due(now))) {
      look(sampler, {now, group.count(member), false, throttled});
    }
    const EventTick tick = std::exchange(sampler.tick, {.period = sampler.controller.period()});
    members[member].period = tick.period;
    members[member].throttles = tick.throttles;
    group_throttled |= tick.throttled;
  }
  // Newer kernels stop the whole group, and report it on its leader alone.
  for (EventTick& member : members) member.throttled = group_throttled;
}

}  // namespace llc
