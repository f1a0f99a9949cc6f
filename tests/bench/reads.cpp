// llc-reads OBJECT: runs reads.bpf.c on two pairs of CPU clocks, until it is killed.

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <unistd.h>

#include <array>
#include <cstdio>

#include "base/cpu_list.h"
#include "perf/counter_group.h"

int main(int argc, char** argv) try {
  constexpr int kEvents = 4;
  const llc::GroupMember clock{{.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK}};
  bpf_object* object = argc == 2 ? bpf_object__open(argv[1]) : nullptr;
  if (object == nullptr) return 2;
  bpf_map* counters = bpf_object__find_map_by_name(object, "counters");
  if (bpf_map__set_max_entries(counters, libbpf_num_possible_cpus() * kEvents) != 0) return 1;
  if (bpf_object__load(object) != 0) return 1;

  std::vector<llc::CounterGroup> groups;
  const llc::CpuList cpus = llc::online_cpus("/sys").value();
  for (const int cpu : cpus) {
    for (int event = 0; event < kEvents; ++event) {
      if (event % 2 == 0) {
        groups.emplace_back(llc::open_on_cpu(std::array{clock, clock}, cpu).value(), cpu, event);
        if (!groups.back().enable()) return 1;
      }
      const int key = cpu * kEvents + event;
      const int fd = groups.back().fd(event % 2);
      if (bpf_map_update_elem(bpf_map__fd(counters), &key, &fd, BPF_ANY) != 0) return 1;
    }
  }
  if (bpf_program__attach(bpf_object__next_program(object, nullptr)) == nullptr) return 1;
  std::puts("attached");
  std::fflush(stdout);
  pause();
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
