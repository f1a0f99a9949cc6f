#include "collector/count_engine.h"

#include <algorithm>
#include <utility>

namespace llc {
namespace {

// An idle CPU still handles interrupts, and their events are charged only at its next switch or
// flush. So it is flushed at every tick while it makes this many references a second, and otherwise
// now and then.
constexpr double kBusyReferenceRate = 10'000;
constexpr Duration kMaxTimeUnread = std::chrono::seconds(10);

constexpr Duration kMaxClockDrift = std::chrono::milliseconds(1);

#ifdef __x86_64__
constexpr bool kStoresStayInOrder = true;
#else
constexpr bool kStoresStayInOrder = false;
#endif

}  // namespace

__u32 CountEngine::slot(const CounterGroup& group, std::size_t member) const {
  return static_cast<__u32>(group.cpu() * events_ + group.first_event() + member);
}

Result<> CountEngine::attach(const CounterGroup& group) {
  for (std::size_t member = 0; member < group.size(); ++member) {
    TRY(kernel_.fill_slot(slot(group, member), group.fd(member)));
  }
  cpus_[group.cpu()].needs_flush = true;
  if (group.is_main_pair()) table_.set_method(group.cpu(), LLC_COUNTING);
  return kernel_.enable(group.fd(0));
}

void CountEngine::detach(const CounterGroup& group) {
  if (group.is_main_pair()) {
    table_.set_method(group.cpu(), LLC_OFF);
    settle({group.cpu()});
    table_.turn_off(group.cpu());
    cpus_.erase(group.cpu());
  }
  for (std::size_t member = 0; member < group.size(); ++member) {
    kernel_.clear_slot(slot(group, member));
  }
}

bool CountEngine::can_leave_alone(int cpu, CpuState& state, Time now) {
  llc_cpu& in_table = table_.cpu(cpu);
  const __u64 switches = shared(in_table.switches);
  const bool switched = switches != std::exchange(state.switches, switches);
  if (switched) state.read_at = now;

  __u64 stopped_ns = 0;
  for (std::size_t event = 0; event < events_; ++event) {
    stopped_ns += shared(in_table.meters[event].stopped_ns);
  }
  // Counts that were multiplexed can only be scaled with times that cover the whole tick.
  const bool multiplexed = stopped_ns != std::exchange(state.stopped_ns, stopped_ns);
  const bool times_suffice = kernel_.programs_read_times() ? !multiplexed : !switched;

  return table_.method(cpu) == LLC_COUNTING && shared(in_table.idle) != 0 && times_suffice &&
         !state.needs_flush && now - state.read_at < kMaxTimeUnread;
}

// The kernel's call to another CPU is a memory barrier on both sides. What this flush charges
// belongs to the next tick, as after any switch.
void CountEngine::settle(const CpuList& cpus) {
  if (kStoresStayInOrder) return;
  for (const int cpu : cpus) std::ignore = kernel_.flush(cpu);
}

// A counter whose CPU has been offline is dead, and its enabled time stands still. The clock then
// gets further ahead of that time at each reading.
bool CountEngine::time_has_kept_up(int cpu, CpuState& state) {
  if (!kernel_.programs_read_times()) return true;
  llc_cpu& in_table = table_.cpu(cpu);
  const Duration lead(shared(in_table.times_read_at) -
                      shared(in_table.meters[kReferences].enabled_ns));
  const auto before = std::exchange(state.clock_lead, lead);
  return before && lead - *before < kMaxClockDrift;
}

int CountEngine::flush(const CpuList& attached, const CpuList& online) {
  const Time now = Clock::now();
  tick_length_ = now - std::exchange(last_flush_, now);
  // Whether turns are fair shows only beside the other CPUs' times.
  const bool needs_all_times = std::exchange(began_turns_, false);
  int failure = 0;
  for (const int cpu : attached) {
    CpuState& state = cpus_.at(cpu);
    state.was_left_alone = state.source == Source::last_switch;
    state.took_turns = std::exchange(state.takes_turns, false);
    state.source = Source::last_switch;
    if (!can_leave_alone(cpu, state, now) || needs_all_times) {
      const int error = kernel_.flush(cpu);
      // ENXIO means that the CPU has just gone offline. Its last task was charged when it left.
      if (error != 0 && error != ENXIO) failure = error;
      state.source = error == 0 && kernel_.programs_read_times() ? Source::flush : Source::kernel;
      state.read_at = now;
    }
    if (!time_has_kept_up(cpu, state) || !std::ranges::binary_search(online, cpu)) {
      state.source = Source::kernel;
    }
    state.needs_flush = false;
  }
  return failure;
}

CounterGroup::Reading CountEngine::reading_in_table(const CounterGroup& group) {
  llc_meter& leader = table_.meter(group.cpu(), group.first_event());
  CounterGroup::Reading reading{.enabled = Duration(shared(leader.enabled_ns))};
  reading.running = reading.enabled - Duration(shared(leader.stopped_ns));
  for (std::size_t member = 0; member < group.size(); ++member) {
    reading.counts[member] = shared(table_.meter(group.cpu(), group.first_event() + member).count);
  }
  return reading;
}

// The programs charge nothing on a CPU while one of its counts is below what they have charged.
bool CountEngine::has_fallen(int cpu, std::size_t event) {
  if (table_.method(cpu) != LLC_COUNTING) return false;
  llc_meter& meter = table_.meter(cpu, event);
  const __u64 charged = shared(meter.charged);  // It is read first, because both only rise.
  return shared(meter.count) < charged;
}

bool CountEngine::advance(CounterGroup& group, std::span<EventTick> members) {
  CpuState& state = cpus_.at(group.cpu());
  bool alive = true;
  if (state.source == Source::kernel) {
    alive = group.advance(members);
  } else {
    group.advance_to(reading_in_table(group), members);
  }
  for (std::size_t member = 0; member < group.size(); ++member) {
    members[member].fell |= has_fallen(group.cpu(), group.first_event() + member);
  }
  // A fresh reading in which no time has passed is of a dead counter.
  if (state.source == Source::flush && members.front().enabled == Duration{}) alive = false;

  for (EventTick& member : members) {
    if (state.source == Source::last_switch) {
      // The reading may be old, but no counter was multiplexed, so each ran for the whole tick.
      member.enabled = member.running = tick_length_;
      member.left_alone = true;
    } else if (state.was_left_alone && member.enabled > tick_length_) {
      // The times also cover the idle ticks before this one, but the events are of this tick.
      member.running = std::max(member.running - (member.enabled - tick_length_), Duration{});
      member.enabled = tick_length_;
    }
  }

  const EventTick& leader = members.front();
  const double rate = static_cast<double>(leader.count) / to_seconds(tick_length_);
  state.needs_flush |= leader.running < leader.enabled;
  state.takes_turns |= leader.took_turns();
  began_turns_ |= leader.took_turns() && !state.took_turns;
  state.needs_flush |= group.is_main_pair() && rate >= kBusyReferenceRate;
  return alive;
}

}  // namespace llc
