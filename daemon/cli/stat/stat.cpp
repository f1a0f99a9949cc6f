#include <fmt/core.h>

#include "base/text.h"
#include "cli/output.h"
#include "cli/stat/table.h"
#include "kernel/collector.h"
#include "kernel/diagnosis.h"
#include "perf/level_probe.h"
#include "workloads/lookup.h"
#include "workloads/resolver.h"

namespace llc {
namespace {

// `stat` has no limit on its rows, so the kernel's table takes this many tasks in each second.
constexpr std::size_t kStatRows = 65'536;

// Applies --pid and --cgroup, and names the cgroups.
class StatFilter {
 public:
  StatFilter(const Config& config, const StatOptions& options)
      : config_(config),
        options_(options),
        resolver_(config.cgroups, config.paths),
        tree_(resolver_.mount()) {}

  Result<> prepare() {
    if (!uses_cgroups()) return {};
    return find_cgroups(options_.cgroup.value_or("/"), config_.cgroups, config_.paths)
        .map([&](CgroupFolders found) { folders_ = std::move(found); });
  }

  void add(const Tick& tick, StatTable& table) {
    std::vector<WorkloadPtr> workloads(tick.cgroups.size(), other_workload());
    if (uses_cgroups()) {
      const auto paths = tree_.find(tick.cgroups, tick.end);
      for (std::size_t i = 0; i < paths.size(); ++i) workloads[i] = select(paths[i], tick.end);
    }
    for (std::size_t i = 0; i < tick.tasks.size(); ++i) {
      const Task& task = tick.tasks[i];
      const WorkloadPtr& workload = workloads[task.cgroup_index];
      if (!options_.pids.empty() && std::ranges::count(options_.pids, task.pid) == 0) continue;
      if (workload) table.add(task, tick.cpus[task.cpu_index], *workload, tick.tallies_of(i));
    }
  }

 private:
  bool uses_cgroups() const { return options_.cgroup || options_.by == StatBy::cgroup; }

  // Returns the cgroup's workload, or null if --cgroup leaves the cgroup out.
  WorkloadPtr select(const std::string* path, Time now) {
    if (path == nullptr) return options_.cgroup ? nullptr : other_workload();
    WorkloadPtr workload = resolver_.name(*path, now);
    // A merged workload, or a container that restarts, gets new cgroups during the measurement.
    const bool selected = folders_.contains(*path) || workload->name() == options_.cgroup;
    return selected ? std::move(workload) : nullptr;
  }

  const Config& config_;
  const StatOptions& options_;
  WorkloadResolver resolver_;
  CgroupTree tree_;
  CgroupFolders folders_;
};

void show_time_left(Duration left) {
  if (isatty(STDERR_FILENO) == 0) return;
  const auto seconds = std::chrono::round<std::chrono::seconds>(left).count();
  std::ignore =
      write_text(left.count() > 0 ? fmt::format("\r{} s left\x1b[K", seconds) : "\r\x1b[K", stderr);
}

}  // namespace

Result<int> stat_command(Config config, const StatOptions& options) {
  StatFilter filter(config, options);
  if (const auto prepared = filter.prepare(); !prepared) return fail(prepared.error());
  if (options.period) {
    config.collection.sampling.period = options.period;
    if (config.collection.mode == Mode::automatic) config.collection.mode = Mode::sample;
  }
  EventLoop loop;
  loop.watch_signals({SIGINT, SIGTERM}, [&](int /*signal*/) { loop.stop(); });
  const Plan plan =
      plan_and_probe_events({config.events.references, config.events.misses, false}, config.paths);
  const auto started = Collector::start(
      plan, {config.collection, config.paths, options.threads, kStatRows}, open_on_cpu, loop);
  if (!started) return fail(started.error());
  Collector& collector = **started;
  const std::vector<Event>& events = collector.counters().events();
  log(LogLevel::debug,
      fmt::format("{} on CPUs {}, in {} mode", specs_of(events),
                  format_cpu_list(collector.counters().attached()), mode_name(collector.mode())));
  if (!options.json) {
    std::ignore =
        write_text(fmt::format("Running for {} seconds or hit Ctrl-C to end.\n", options.seconds));
  }

  StatTable table(options.by, options.threads);
  std::vector<Error> problems = collector.counters().problems();
  Counts counted;
  const Time start = collector.last_tick();
  const Time end =
      start + std::chrono::round<Duration>(std::chrono::duration<double>(options.seconds));
  for (bool going = true; going && collector.last_tick() < end;) {
    show_time_left(end - Clock::now());
    going = loop.run_until(std::min(end, collector.last_tick() + kMaxTick));
    const Tick tick = collector.collect();
    filter.add(tick, table);
    table.add_gaps(gaps_in(tick));
    for (const CpuTick& cpu : tick.cpus) counted += cpu.counted();
    for (const Error& problem : problems_in(tick)) {
      if (std::ranges::count(problems, problem) == 0) problems.push_back(problem);
    }
  }
  show_time_left({});

  Json json{{"seconds", to_seconds(collector.last_tick() - start)},
            {"mode", mode_name(collector.mode())},
            {"level", level_name(pair_level(events[kReferences], events[kMisses]))},
            {"warnings", Json::array()}};
  for (const Error& problem : problems) {
    log(LogLevel::warn, problem.text());
    json["warnings"].push_back(problem.text());
  }
  if (const auto silent = silent_counters(events, counted)) return fail(*silent);
  if (options.json) table.add_to(json);
  return write_text(options.json ? json_line(json) : table.text()).map([] { return 0; });
}

}  // namespace llc
