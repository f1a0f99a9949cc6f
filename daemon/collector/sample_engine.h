#pragma once

#include <map>
#include <vector>

#include "collector/engine.h"
#include "collector/kernel.h"
#include "collector/sampler.h"
#include "collector/table.h"
#include "collector/throttle_log.h"
#include "runtime/event_loop.h"

namespace llc {

// Runs a BPF sampler at each overflow of each counter, and steers the periods.
class SampleEngine : public Engine {
 public:
  SampleEngine(Kernel& kernel, Table& table, const std::vector<Event>& events,
               SamplingSettings settings, const Paths& paths, EventLoop& loop);
  ~SampleEngine() override;

  Result<> attach(const CounterGroup& group) override;
  void detach(const CounterGroup& group) override;
  int flush(const CpuList& attached, const CpuList& online) override;
  bool advance(CounterGroup& group, std::span<EventTick> members) override;

  // The rest is for the automatic mode, in which a CPU's samplers run only at times.

  // Attaches the samplers, and leaves them parked and the group disabled.
  Result<> attach_parked(const CounterGroup& group);
  bool kernel_allows_samples();
  void start_sampling(int cpu);
  void park(int cpu);

  // Adds the periods and the throttling to a group's tick, just after the group has advanced.
  void close_tick(const CounterGroup& group, std::span<EventTick> members);

 private:
  struct Member {
    ThrottleLog log;
    Sampler sampler;
    std::uint64_t throttles = 0;  // so far in this tick
    Duration trigger_stopped{};   // the time for which its trigger has had no counter
  };
  struct Group {
    const CounterGroup* counters;
    std::vector<Member> members;
    bool throttled = false;  // at any time in this tick
    bool triggers_are_on = false;
    bool lacked_triggers = false;           // at the start of this tick
    std::optional<Time> retry_triggers_at;  // They are off until then, for lack of room.
  };
  using GroupKey = std::pair<int, std::size_t>;  // the CPU and the first event

  static GroupKey key_of(const CounterGroup& group) { return {group.cpu(), group.first_event()}; }
  std::vector<Group*> groups_on(int cpu);
  void start_sampling(Group& group);
  void switch_triggers(Group& group, bool on);
  static bool has_lost_a_trigger(Group& group);
  bool drain_rings(Group& group);
  void end_stuck_throttles(const Group& group);
  void on_wake(Group& group, std::size_t member);
  void read_kernel_limit();

  Kernel& kernel_;
  Table& table_;
  const std::vector<Event>& events_;
  SamplingSettings settings_;
  Paths paths_;
  double kernel_limit_ = kDefaultSampleLimit;
  EventLoop& loop_;
  std::map<GroupKey, Group> groups_;
};

}  // namespace llc
