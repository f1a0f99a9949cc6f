#include "kernel/count_engine.h"

#include <bpf/bpf.h>

namespace llc {

Result<std::unique_ptr<Engine>> CountEngine::start(const BpfObject& bpf, const Table& table,
                                                   std::size_t events) {
  Fd link(bpf_raw_tracepoint_open("sched_switch", bpf.program("llc_count")));
  if (!link) return fail_errno("cannot attach to sched_switch");
  return std::make_unique<CountEngine>(bpf, table, events, std::move(link));
}

CountEngine::CountEngine(const BpfObject& bpf, const Table& table, std::size_t events, Fd link)
    : counters_(bpf.map("llc_counters")),
      program_(bpf.program("llc_count")),
      table_(table),
      events_(events),
      link_(std::move(link)) {}

__u32 CountEngine::slot(const CounterGroup& group, std::size_t member) const {
  return static_cast<__u32>(group.cpu() * events_ + group.first_event() + member);
}

Result<> CountEngine::attach(const CounterGroup& group) {
  for (std::size_t member = 0; member < group.size(); ++member) {
    // The program adds to `last` even when it adds nothing, so a reset may be overwritten.
    __u64& last = table_.meter(group.cpu(), group.first_event() + member).last;
    while (shared(last).exchange(0) != 0) table_.await(group.cpu());
    const __u32 key = slot(group, member);
    const int fd = group.fd(member);
    if (bpf_map_update_elem(counters_, &key, &fd, BPF_ANY) != 0) {
      return fail_errno("cannot hand a counter to the BPF program");
    }
  }
  return group.enable();
}

void CountEngine::detach(const CounterGroup& group) {
  for (std::size_t member = 0; member < group.size(); ++member) {
    const __u32 key = slot(group, member);
    bpf_map_delete_elem(counters_, &key);
  }
}

void CountEngine::flush(const CpuList& cpus) {
  for (const int cpu : cpus) {
    // It fails on a CPU that has just gone offline, whose last task was charged as it left.
    bpf_test_run_opts options{};
    options.sz = sizeof options;
    options.flags = BPF_F_TEST_RUN_ON_CPU;
    options.cpu = cpu;
    bpf_prog_test_run_opts(program_, &options);
  }
}

}  // namespace llc
