#pragma once

#include <map>

#include "collector/engine.h"
#include "collector/kernel.h"
#include "collector/table.h"

namespace llc {

// Charges tasks at every context switch, and once more at each tick on the CPUs that are busy.
//
// Whatever the daemon asks of another CPU's counters interrupts that CPU. So the BPF programs leave
// their readings in the table, and a tick makes one call to a busy CPU and none to an idle one.
class CountEngine : public Engine {
 public:
  CountEngine(Kernel& kernel, Table& table, std::size_t events)
      : kernel_(kernel), table_(table), events_(events) {}

  Result<> attach(const CounterGroup& group) override;
  void detach(const CounterGroup& group) override;
  int flush(const CpuList& attached, const CpuList& online) override;
  void settle(const CpuList& cpus) override;
  bool advance(CounterGroup& group, std::span<EventTick> members) override;

 private:
  // Where a CPU's reading for this tick comes from.
  enum class Source {
    last_switch,  // The CPU has been idle since its last switch, and is left alone.
    flush,        // The flush program has just read the counters.
    kernel,       // The counters may be dead, or the programs cannot read their times.
  };

  struct CpuState {
    Source source = Source::kernel;
    bool was_left_alone = false;  // in the tick before this one
    bool needs_flush = true;      // even if it is idle
    bool takes_turns = false;     // Some group does, in this tick.
    bool took_turns = false;      // in the tick before this one
    Time read_at;  // when a switch or a flush was last seen to have read the counters
    __u64 switches = 0;
    __u64 stopped_ns = 0;  // summed over its events
    std::optional<Duration> clock_lead;
  };

  __u32 slot(const CounterGroup& group, std::size_t member) const;
  bool can_leave_alone(int cpu, CpuState& state, Time now);
  bool time_has_kept_up(int cpu, CpuState& state);
  bool has_fallen(int cpu, std::size_t event);
  CounterGroup::Reading reading_in_table(const CounterGroup& group);

  Kernel& kernel_;
  Table& table_;
  std::size_t events_;
  std::map<int, CpuState> cpus_;
  Time last_flush_ = Clock::now();
  Duration tick_length_{};
  bool began_turns_ = false;  // on some CPU, in the last tick
};

}  // namespace llc
