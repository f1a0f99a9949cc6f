#include "collector/collector.h"

#include <algorithm>
#include <utility>

#include "collector/auto_engine.h"
#include "collector/turns.h"
#include "events/hazards.h"
#include "workloads/processes.h"

namespace llc {
namespace {

// Counting sees every task, and a CPU that does nothing but fork fills about 8,000 rows in a
// second.
constexpr std::size_t kRowsForForkStorm = 16'384;
constexpr std::size_t kRowsPerCpuUntilSpill = 4096;

// A small host gets fewer rows than such a storm needs, and the programs have the daemon empty the
// table between two ticks. On a large one, each spill would give every busy task another row.
bool may_spill(const CollectorSettings& settings) {
  return settings.collection.mode == Mode::automatic && !is_real_time_kernel(settings.paths) &&
         kRowsPerCpuUntilSpill * present_cpus(settings.paths) < kRowsForForkStorm;
}

llc_settings program_settings(std::span<const Event> events, const CollectorSettings& collector) {
  llc_settings settings{
      .events = static_cast<__u32>(events.size()),
      .by_thread = collector.by_thread,
      .pid_namespace = own_pid_namespace(),
      .may_starve = events[kReferences].is_hardware() || events[kReferences].is_placeholder,
      .may_wake = !is_real_time_kernel(collector.paths),
      .may_spill = may_spill(collector)};
  for (std::size_t event = 0; event < events.size(); ++event) {
    if (events[event].free_running) settings.free_running |= 1U << event;
  }
  return settings;
}

// Steered samplers see a few hundred tasks per CPU and tick at most.
std::size_t rows_per_copy(const CollectorSettings& settings) {
  constexpr std::size_t kPerCpu = 512;
  constexpr std::size_t kForSteeredSamplers = 4096;
  const CollectionSettings& collection = settings.collection;
  const std::size_t cpus = present_cpus(settings.paths);
  std::size_t least = may_spill(settings) ? kRowsPerCpuUntilSpill * cpus : kRowsForForkStorm;
  if (collection.mode == Mode::sample && !collection.sampling.period) least = kForSteeredSamplers;
  return std::max({kPerCpu * cpus, least, settings.min_rows});
}

// The CPUs whose events must not interrupt. A tickless CPU was set up to run undisturbed, and the
// kernel throttles its samplers at any rate, so it is sampled only if the user asks for sample
// mode.
CpuList never_sampled_cpus(const CollectorSettings& settings) {
  if (settings.collection.mode != Mode::automatic) return {};
  return tickless_cpus(settings.paths.sysfs);
}

Result<Counters> open_in_mode(const Plan& plan, const CollectorSettings& settings,
                              const OpenGroup& open_group) {
  const auto online = TRY(online_cpus(settings.paths.sysfs));
  const CpuList cpus = without(online, settings.collection.excluded_cpus);
  if (cpus.empty() && !online.empty()) {
    return fail("cpus.exclude leaves no CPU to measure",
                "Take at least one online CPU off the list");
  }
  const auto may_sample = [mode = settings.collection.mode,
                           never = never_sampled_cpus(settings)](int cpu) {
    return mode != Mode::count && !std::ranges::binary_search(never, cpu);
  };
  return Counters::open(plan, cpus, may_sample, open_group, settings.paths,
                        settings.retry_busy_counters);
}

}  // namespace

Result<Counters> open_counters(const Plan& plan, CollectorSettings& settings,
                               const OpenGroup& open_group) {
  TRY(reserve_descriptors(descriptors_for(plan, settings.paths)));
  CollectionSettings& collection = settings.collection;
  collection.excluded_cpus = joined(collection.excluded_cpus, plan.skipped_cpus);
  if (collection.mode == Mode::count) return open_in_mode(plan, settings, open_group);

  std::optional<Error> obstacle = plan.cannot_sample;
  if (!obstacle) {
    auto counters = open_in_mode(plan, settings, open_group);
    if (counters) {
      raise_locked_memory_limit();
      obstacle = counters->why_rings_do_not_fit();
    } else if (counters.error().code == EOPNOTSUPP && collection.mode == Mode::automatic) {
      obstacle = {"these counters cannot interrupt"};
    }
    if (!obstacle) return counters;
  }
  collection.mode = Mode::count;
  auto counters = open_in_mode(plan, settings, open_group);
  if (!counters) return counters;
  counters->add_problem(
      {obstacle->message +
           ", so every CPU counts at each context switch, and counting.budget does not apply",
       obstacle->remedy.empty() ? "Set mode: count to accept that" : obstacle->remedy});
  return counters;
}

Result<std::unique_ptr<Collector>> Collector::start(const Plan& plan, CollectorSettings settings,
                                                    const OpenGroup& open_group, EventLoop& loop) {
  auto counters = TRY(open_counters(plan, settings, open_group));
  return start(std::move(counters), std::move(settings), loop);
}

Result<std::unique_ptr<Collector>> Collector::start(Counters counters, CollectorSettings settings,
                                                    EventLoop& loop) {
  auto collector = std::make_unique<Collector>(std::move(counters), std::move(settings));
  TRY(collector->load_programs());
  TRY(collector->start_engine(loop));
  return collector;
}

Collector::Collector(Counters counters, CollectorSettings settings)
    : counters_(std::move(counters)),
      settings_(std::move(settings)),
      tickless_(tickless_cpus(settings_.paths.sysfs)),
      may_spill_(may_spill(settings_)) {}

Result<> Collector::load_programs() {
  const auto possible = TRY(possible_cpus(settings_.paths.sysfs));
  const CpuList attached = counters_.attached();
  cpu_ids_ =
      std::max(possible.empty() ? 0 : possible.back(), attached.empty() ? 0 : attached.back()) + 1;
  const std::size_t events = counters_.events().size();
  const std::size_t rows = rows_per_copy(settings_);
  const BpfPrograms::Sizes sizes{static_cast<std::uint32_t>(cpu_ids_),
                                 static_cast<std::uint32_t>(2 * rows),
                                 static_cast<std::uint32_t>(Table::row_bytes(events))};
  bpf_ = TRY(BpfPrograms::load(mode(), program_settings(counters_.events(), settings_), sizes));

  cpus_ = TRY(map_shared(bpf_->cpus_map(), cpu_ids_ * sizeof(llc_cpu), "the BPF table"));
  rows_ = TRY(map_shared(bpf_->rows_map(), 2 * rows * sizes.row_bytes, "the BPF table"));
  table_.emplace(std::span(reinterpret_cast<llc_cpu*>(cpus_.get()), cpu_ids_), rows_.get(), rows,
                 events);
  table_->flip(attached);
  return mode() == Mode::sample ? Result<>{} : bpf_->attach_to_switches();
}

Result<> Collector::start_engine(EventLoop& loop) {
  const CollectionSettings& collection = settings_.collection;
  const std::vector<Event>& events = counters_.events();
  kernel_.emplace(*bpf_);
  auto counting = std::make_unique<CountEngine>(*kernel_, *table_, events.size());
  auto sampling = std::make_unique<SampleEngine>(*kernel_, *table_, events, collection.sampling,
                                                 settings_.paths, loop);
  if (mode() == Mode::count) {
    engine_ = std::move(counting);
  } else if (mode() == Mode::sample) {
    engine_ = std::move(sampling);
  } else {
    auto both = std::make_unique<AutoEngine>(std::move(counting), std::move(sampling), *table_,
                                             collection.counting_budget,
                                             never_sampled_cpus(settings_), loop);
    TRY(both->watch(*bpf_, [this] { spill_if_needed(); }));
    engine_ = std::move(both);
  }
  last_tick_ = Clock::now();
  busy_time_.emplace(settings_.paths.procfs, last_tick_);
  return counters_.start(*engine_);
}

// The CPUs that are online now, and not excluded.
CpuList Collector::wanted_cpus() {
  std::string line;
  online_file_.clear();
  if (!online_file_.is_open()) online_file_.open(online_cpus_file(settings_.paths.sysfs));
  if (!std::getline(online_file_.seekg(0), line)) return counters_.attached();
  CpuList online = parse_cpu_list(line).value_or(counters_.attached());
  std::erase_if(online, [&](int cpu) { return std::cmp_greater_equal(cpu, cpu_ids_); });
  return without(online, settings_.collection.excluded_cpus);
}

void Collector::spill_if_needed() {
  if (!may_spill_ || !table_->needs_spill()) return;
  table_->flip(wanted_cpus());
  engine_->settle(counters_.attached());
  table_->spill();
}

Tick Collector::collect() {
  const CpuList wanted = wanted_cpus();
  const int flush_error = engine_->flush(counters_.attached(), wanted);
  table_->flip(wanted);
  engine_->settle(counters_.attached());
  const Time now = Clock::now();
  Tick tick{.end = now, .length = now - std::exchange(last_tick_, now)};
  // If the clock is set back, the ticks' times go on at half speed until it has caught up.
  tick.unix_end = last_unix_end_ =
      std::max(unix_time(), last_unix_end_ + to_seconds(tick.length) / 2);
  tick.cpus = counters_.read(*engine_);
  if (any_took_turns(tick.cpus)) {
    mark_displaced(tick.cpus, counters_.topology(), tickless_,
                   length_of_a_turn(counters_.events()[kReferences], settings_.paths),
                   counters_.own_cpu_if_it_has_room());
  }
  tick.lacks_a_cpu = !std::ranges::includes(counters_.attached(), wanted);
  tick.lists_every_task = mode() != Mode::sample;
  tick.flush_error = flush_error;
  tick.method_changes = engine_->method_changes();
  tick.exceeds_budget = engine_->exceeds_budget();
  table_->drain(tick);
  tick.busy_seconds = busy_time_->read(counters_.attached(), now);
  counters_.follow(wanted, *engine_);
  return tick;
}

}  // namespace llc
