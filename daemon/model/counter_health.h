#pragma once

#include <map>
#include <vector>

#include "model/figures.h"

namespace llc {

// Follows how well each event and each CPU is being measured, and each CPU's own totals.
class CounterHealth {
 public:
  explicit CounterHealth(std::size_t events) : events_(events) {}

  void add(const Tick& tick, Duration interval);

  const std::vector<EventHealth>& events() const { return events_; }
  const std::map<int, CpuFigures>& cpus() const { return cpus_; }

 private:
  void add_event(const Tick& tick, std::size_t event);
  void add_cpu(const CpuTick& cpu, Time now, Duration interval);

  std::vector<EventHealth> events_;
  std::map<int, CpuFigures> cpus_;
  std::map<int, Time> last_inexact_;  // the end of each CPU's last tick that was not exact
};

}  // namespace llc
