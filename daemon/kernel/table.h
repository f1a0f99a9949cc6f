#pragma once

#include <atomic>
#include <cstddef>
#include <span>
#include <vector>

#include "base/cpu_list.h"
#include "model/tick.h"
#include "types.h"

namespace llc {

// A field that a BPF program reads or writes at any moment.
template <typename T>
std::atomic_ref<T> shared(T& field) {
  return std::atomic_ref<T>(field);
}

// The daemon's side of the table that the BPF programs fill, in memory that both see. It has two
// copies: flip() turns the programs to one, and drain() empties the other.
class Table {
 public:
  Table(std::span<llc_cpu> cpus, std::byte* rows, std::size_t rows_per_copy, std::size_t events);

  static std::size_t row_bytes(std::size_t events) {
    return sizeof(llc_row) + events * sizeof(llc_tally);
  }

  llc_meter& meter(int cpu, std::size_t event) const { return cpus_[cpu].meters[event]; }

  // Shares out the next copy's rows among `online`: half evenly, and half by what each CPU has just
  // wanted, so that one busy CPU can use what idle ones do not.
  void flip(const CpuList& online);

  // Returns once no program that began before the call is at work on `cpu`.
  void await(int cpu) const;

  // Moves the rows and the meters' gains into `tick`, whose CPUs are filled in.
  void drain(Tick& tick);

 private:
  llc_row& row(std::size_t index) const;
  void drain_meters(CpuTick& cpu);

  std::span<llc_cpu> cpus_;
  std::byte* rows_;
  std::size_t rows_per_copy_;
  std::size_t events_;
  unsigned filling_ = 0;
  std::vector<llc_meter> drained_;  // by CPU and event
};

}  // namespace llc
