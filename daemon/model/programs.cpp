#include "model/programs.h"

#include <cstring>
#include <unordered_map>

namespace llc {
namespace {

struct CommHash {
  std::size_t operator()(const Comm& comm) const noexcept { return SeriesKey::mix(0, comm); }
};

// The compiler turns this into two comparisons, where operator== would call memcmp().
struct CommEqual {
  bool operator()(const Comm& one, const Comm& another) const noexcept {
    return std::memcmp(one.data(), another.data(), sizeof(Comm)) == 0;
  }
};

}  // namespace

TickPrograms::TickPrograms(const Tick& tick, std::span<const WorkloadPtr> workloads)
    : programs_{{SeriesKey(other_workload())}}, program_of_task_(tick.tasks.size()) {
  // A program that is really called "other" would have the same label as the rest, so it is counted
  // with them. So are the tasks of excluded workloads, whose names must not be served.
  std::unordered_map<Comm, std::uint32_t, CommHash, CommEqual> by_name{
      {Comm{'o', 't', 'h', 'e', 'r'}, 0}};
  for (std::size_t i = 0; i < tick.tasks.size(); ++i) {
    const Task& task = tick.tasks[i];
    const WorkloadPtr& workload = workloads[task.cgroup_index];
    if (workload->excluded) continue;
    const auto [found, is_new] = by_name.try_emplace(task.comm, programs_.size());
    if (is_new) programs_.push_back({SeriesKey::program(task.comm, workload)});
    program_of_task_[i] = found->second;
  }
}

void TickPrograms::admit(SeriesTable& table, const Tick& tick, std::size_t limit,
                         Duration retention) {
  for (const Program& program : programs_) {
    if (program.score) table.offer(program.key, *program.score, tick.end);
  }
  table.admit(tick, limit, retention);
  for (Program& program : programs_) program.series = &table.find(program.key).series;
}

}  // namespace llc
