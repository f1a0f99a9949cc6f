#include "model/model.h"

#include <algorithm>
#include <unordered_map>

#include "base/text.h"
#include "model/programs.h"

namespace llc {
namespace {

SeriesKey process_key(const Task& task, std::span<const SeriesKey> cgroups) {
  return task.pid == kNoPid ? SeriesKey(other_workload())
                            : cgroups[task.cgroup_index].process(task);
}

// On a CPU that samples, a task is listed just because it ran.
bool has_events(std::span<const Tally> tallies) {
  return std::ranges::any_of(tallies, [](const Tally& tally) { return tally.count > 0; });
}

// Any event gets a workload a series while there is room, but only references and misses score. On
// a host without them, cycles do.
double score_of(std::span<const Tally> tallies, const CpuTick& cpu,
                std::optional<std::size_t> cycles) {
  const auto count = [&](std::size_t event) {
    return static_cast<double>(tallies[event].count) * cpu.scale(event);
  };
  return cycles ? count(*cycles) : count(kReferences) + count(kMisses);
}

std::vector<SeriesFigures> figures_of(const std::vector<const SeriesTable::Entry*>& entries,
                                      const ModelSettings& settings, const MaxSampleErrors& errors,
                                      bool has_cycles) {
  std::vector<SeriesFigures> all;
  all.reserve(entries.size());
  for (const auto* entry : entries) {
    SeriesFigures& figures = all.emplace_back(entry->series.figures(settings, errors, has_cycles));
    figures.workload = entry->key.workload;
    const bool named = entry->key.pid != kNoPid;
    figures.pid = named ? std::to_string(entry->key.pid) : kOther;
    figures.comm = named ? printable(comm_text(entry->key.comm)) : kOther;
  }
  return all;
}

}  // namespace

Model::Model(ModelSettings settings, std::size_t events, Time start, HasExited has_exited)
    : settings_(std::move(settings)),
      health_(events),
      host_(std::vector<double>(events), start),
      cgroups_(events, start),
      processes_(events, start, std::move(has_exited)),
      programs_(events, start) {}

void Model::revise_workloads(const ReviseWorkload& revise, Time now) {
  for (SeriesTable* table : {&cgroups_, &processes_, &programs_}) table->revise(revise, now);
}

std::optional<Interval> Model::add(const Tick& tick, std::span<const WorkloadPtr> workloads) {
  counting_ = std::ranges::any_of(tick.cpus, &CpuTick::reliable);
  method_changes_ = tick.method_changes;
  health_.add(tick, settings_.interval);

  const Gaps gaps = gaps_in(tick);
  // A window may start a little earlier than its length says, so twice that much is kept.
  const Duration reach = 2 * settings_.longest_window();
  max_sample_errors_.references.add(tick.end, gaps.max_sample_errors.references, reach);
  max_sample_errors_.misses.add(tick.end, gaps.max_sample_errors.misses, reach);
  note_cycles(tick, reach);

  add_host(tick, gaps);
  add_tasks(tick, workloads);
  cgroups_.close_tick(tick, gaps, settings_);
  processes_.close_tick(tick, gaps, settings_);
  programs_.close_tick(tick, gaps, settings_);
  return usage_.close_tick(tick, gaps);
}

void Model::note_cycles(const Tick& tick, Duration reach) {
  instructions_event_ = settings_.instructions_event;
  if (!instructions_event_) return;
  const std::size_t instructions = *instructions_event_;
  const std::size_t cycles = instructions + 1;
  for (const CpuTick& cpu : tick.cpus) {
    if (cpu.reliable() && cpu.scale(instructions) * cpu.scale(cycles) == 0) {
      instructions_event_.reset();
    }
  }
  const auto max_error = [&](std::size_t event) {
    double error = 0;
    for (const CpuTick& cpu : tick.cpus) {
      error = std::max(error, cpu.events[event].sample_error() * cpu.scale(event));
    }
    return error;
  };
  max_sample_errors_.instructions.add(tick.end, max_error(instructions), reach);
  max_sample_errors_.cycles.add(tick.end, max_error(cycles), reach);
}

Sums Model::with_cycles(Sums sums, std::span<const double> counts) const {
  if (instructions_event_) {
    sums.instructions = counts[*instructions_event_];
    sums.cycles = counts[*instructions_event_ + 1];
  }
  return sums;
}

// The host's figures come from the counters themselves, so it does not matter which task got what.
void Model::add_host(const Tick& tick, const Gaps& gaps) {
  std::vector<double> counts(tick.events);
  for (const CpuTick& cpu : tick.cpus) {
    for (std::size_t event = 0; event < tick.events; ++event) {
      counts[event] = static_cast<double>(cpu.events[event].count) * cpu.scale(event);
    }
    host_.charge(cpu.cpu, counts, with_cycles(estimate_cpu(cpu), counts));
  }
  host_.close_tick(tick, {.unmeasured_cpu = gaps.unmeasured_cpu || gaps.any_unreliable()},
                   settings_);
}

void Model::add_tasks(const Tick& tick, std::span<const WorkloadPtr> workloads) {
  const std::vector<SeriesKey> keys(workloads.begin(), workloads.end());
  std::vector<std::optional<double>> scores(workloads.size());
  TickPrograms programs(tick, workloads);
  std::optional<std::size_t> scored_cycles;
  if (settings_.instructions_event && !settings_.has_stand_ins &&
      host_.totals()[kReferences] == 0) {
    scored_cycles = *settings_.instructions_event + 1;
  }
  for (std::size_t i = 0; i < tick.tasks.size(); ++i) {
    const Task& task = tick.tasks[i];
    const CpuTick& cpu = tick.cpus[task.cpu_index];
    if (!cpu.reliable() || !has_events(tick.tallies_of(i))) continue;
    const double score = score_of(tick.tallies_of(i), cpu, scored_cycles);
    scores[task.cgroup_index] = scores[task.cgroup_index].value_or(0) + score;
    processes_.offer(process_key(task, keys), score, tick.end);
    programs.add_score(i, score);
  }
  for (std::size_t i = 0; i < workloads.size(); ++i) {
    if (scores[i]) cgroups_.offer(keys[i], *scores[i], tick.end);
  }
  const Limits& limits = settings_.limits;
  processes_.admit(tick, limits.processes, limits.retention);
  programs.admit(programs_, tick, limits.programs, limits.retention);
  cgroups_.admit(tick, limits.cgroups, limits.retention);

  std::vector<SeriesTable::Entry*> cgroups;
  cgroups.reserve(workloads.size());
  for (const SeriesKey& key : keys) cgroups.push_back(&cgroups_.find(key));
  cache_use_.open_tick(tick, settings_.l2_prefetch_event);
  usage_.open_tick(tick, settings_);
  std::vector<double> counts(tick.events);
  for (std::size_t i = 0; i < tick.tasks.size(); ++i) {
    const Task& task = tick.tasks[i];
    const CpuTick& cpu = tick.cpus[task.cpu_index];
    const auto tallies = tick.tallies_of(i);
    for (std::size_t event = 0; event < tick.events; ++event) {
      counts[event] = static_cast<double>(tallies[event].count) * cpu.scale(event);
    }
    const Sums sums =
        with_cycles(estimate_task(tallies[kReferences], tallies[kMisses], cpu), counts);
    processes_.find(process_key(task, keys)).series.charge(cpu.cpu, counts, sums);
    programs.series_of(i).charge(cpu.cpu, counts, sums);
    cgroups[task.cgroup_index]->series.charge(cpu.cpu, counts, sums);
    cache_use_.charge(cpu, cgroups[task.cgroup_index]->id, sums, tallies);
    usage_.charge(*cgroups[task.cgroup_index], task, cpu, sums, tallies);
  }
}

std::vector<WorkloadPtr> Model::workloads() const {
  // Of two series of one workload, the one that was active later has the newer names.
  std::unordered_map<std::string_view, std::pair<WorkloadPtr, Time>> newest;
  const auto consider = [&](const WorkloadPtr& workload, Time last_event) {
    auto& known = newest[workload->path];
    if (!known.first || last_event > known.second) known = {workload, last_event};
  };
  cgroups_.for_each_workload(consider);
  processes_.for_each_workload(consider);
  std::vector<WorkloadPtr> all;
  all.reserve(newest.size());
  for (const auto& entry : newest) all.push_back(entry.second.first);
  return all;
}

Figures Model::figures() const {
  const bool has_cycles = instructions_event_.has_value();
  Figures figures{.windows = settings_.windows,
                  .trend_step = trend_step(settings_),
                  .counting = counting_,
                  .events = health_.events(),
                  .cpus = health_.cpus(),
                  .method_changes = static_cast<double>(method_changes_),
                  .host = host_.figures(settings_, {}, has_cycles)};
  if (settings_.limits.cgroups > 0) {
    const auto entries = cgroups_.entries();
    figures.cgroups = figures_of(entries, settings_, max_sample_errors_, has_cycles);
    if (settings_.limits.cgroups_per_cache > 0) {
      figures.caches = cache_use_.figures(entries, settings_.limits.cgroups_per_cache);
    }
  }
  if (settings_.limits.processes > 0) {
    figures.processes = figures_of(processes_.entries(), settings_, max_sample_errors_, has_cycles);
  }
  if (settings_.limits.programs > 0) {
    figures.programs = figures_of(programs_.entries(), settings_, max_sample_errors_, has_cycles);
  }
  figures.workloads = workloads();
  return figures;
}

std::vector<WorkloadPtr> Model::busiest_cgroups() const {
  std::vector<WorkloadPtr> busiest;
  for (const auto* entry : cgroups_.entries()) busiest.push_back(entry->key.workload);
  return busiest;
}

}  // namespace llc
