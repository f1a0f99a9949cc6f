#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "kernel/perf.h"
#include "model/tick.h"

namespace llc {

// The open counters of one group on one CPU.
class CounterGroup {
 public:
  struct Reading {
    Duration enabled{};
    Duration running{};
    std::array<std::uint64_t, kMaxGroupSize> counts{};
    bool dissolved = false;
  };

  CounterGroup(std::vector<Fd> fds, int cpu, std::size_t first_event)
      : fds_(std::move(fds)), cpu_(cpu), first_event_(first_event) {}

  int cpu() const { return cpu_; }
  std::size_t first_event() const { return first_event_; }
  std::size_t size() const { return fds_.size(); }
  int fd(std::size_t member) const { return fds_[member].get(); }

  Result<> enable() const;
  std::optional<Reading> read() const;

  // Fills in what each member did since the last call. False if the counters are dead, as they are
  // for good once their CPU has been offline.
  bool advance(std::span<EventTick> members);
  std::uint64_t count(std::size_t member) const { return last_.counts[member]; }

 private:
  std::vector<Fd> fds_;
  int cpu_;
  std::size_t first_event_;
  Reading last_;
};

}  // namespace llc
