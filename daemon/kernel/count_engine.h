#pragma once

#include <memory>

#include "kernel/bpf_object.h"
#include "kernel/engine.h"
#include "kernel/table.h"

namespace llc {

// Reads the counters at every context switch, and once more before each drain.
class CountEngine : public Engine {
 public:
  static Result<std::unique_ptr<Engine>> start(const BpfObject& bpf, const Table& table,
                                               std::size_t events);
  CountEngine(const BpfObject& bpf, const Table& table, std::size_t events, Fd link);

  Result<> attach(const CounterGroup& group) override;
  void detach(const CounterGroup& group) override;
  void flush(const CpuList& cpus) override;

 private:
  __u32 slot(const CounterGroup& group, std::size_t member) const;

  int counters_;
  int program_;
  const Table& table_;
  std::size_t events_;
  Fd link_;
};

}  // namespace llc
