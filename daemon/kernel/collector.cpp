#include "kernel/collector.h"

#include <sys/stat.h>

#include <algorithm>

#include "kernel/count_engine.h"
#include "kernel/sample_engine.h"

namespace llc {
namespace {

constexpr ino_t kHostPidNamespace = 0xeffffffc;
constexpr std::size_t kRowsPerCpu = 512;

std::uint32_t own_pid_namespace() {
  struct stat status{};
  const bool nested = stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != kHostPidNamespace;
  return nested ? static_cast<std::uint32_t>(status.st_ino) : 0;
}

// Steered samplers see a few hundred tasks per CPU and tick at most. The others see every one.
std::size_t rows_per_copy(const CollectorSettings& settings) {
  const bool steered = settings.mode == Mode::sample && !settings.sampling.period;
  return std::max({kRowsPerCpu * present_cpus(settings.paths),
                   std::size_t{steered ? 4096U : 16384U}, settings.min_rows});
}

}  // namespace

Result<std::unique_ptr<Collector>> Collector::start(const Plan& plan,
                                                    const CollectorSettings& settings,
                                                    OpenGroup open_group, EventLoop& loop) {
  const auto first_period = [settings](const Event& event) {
    return settings.mode == Mode::count ? 0 : settings.sampling.period.value_or(event.min_period);
  };
  auto counters = reserve_descriptors(descriptors_for(plan, settings.paths))
                      .and_then([&] { return online_cpus(settings.paths.sysfs); })
                      .and_then([&](const CpuList& online) {
                        return Counters::open(plan, online, first_period, std::move(open_group),
                                              settings.paths);
                      });
  if (!counters) return fail(counters.error());
  auto collector = std::make_unique<Collector>(std::move(*counters), settings.paths);
  if (const auto loaded = collector->load(settings, loop); !loaded) return fail(loaded.error());
  return collector;
}

Collector::Collector(Counters counters, Paths paths)
    : counters_(std::move(counters)),
      paths_(std::move(paths)),
      online_file_(online_cpus_file(paths_.sysfs)) {}

Result<> Collector::load(const CollectorSettings& settings, EventLoop& loop) {
  const auto possible = possible_cpus(paths_.sysfs);
  if (!possible) return fail(possible.error());
  const CpuList attached = counters_.attached();
  cpu_ids_ = std::max(possible->empty() ? 0 : possible->back(), attached.back()) + 1;
  const std::size_t events = counters_.events().size();
  const std::size_t rows = rows_per_copy(settings);
  const BpfObject::Sizes sizes{static_cast<std::uint32_t>(cpu_ids_),
                               static_cast<std::uint32_t>(2 * rows),
                               static_cast<std::uint32_t>(Table::row_bytes(events))};
  auto bpf = BpfObject::load(
      settings.mode, {static_cast<__u32>(events), settings.by_thread, own_pid_namespace()}, sizes);
  if (!bpf) return fail(bpf.error());
  bpf_ = std::move(*bpf);

  auto cpus = map_shared(bpf_->map("llc_cpus"), cpu_ids_ * sizeof(llc_cpu), "the BPF table");
  auto row_memory = map_shared(bpf_->map("llc_rows"), 2 * rows * sizes.row_bytes, "the BPF table");
  if (!cpus || !row_memory) return fail((cpus ? row_memory : cpus).error());
  cpus_ = std::move(*cpus);
  rows_ = std::move(*row_memory);
  table_.emplace(std::span(reinterpret_cast<llc_cpu*>(cpus_.get()), cpu_ids_), rows_.get(), rows,
                 events);
  table_->flip(attached);

  if (settings.mode == Mode::sample) {
    engine_ = std::make_unique<SampleEngine>(*bpf_, *table_, counters_.events(), settings.sampling,
                                             paths_, loop);
  } else {
    auto engine = CountEngine::start(*bpf_, *table_, events);
    if (!engine) return fail(engine.error());
    engine_ = std::move(*engine);
  }
  last_tick_ = Clock::now();
  return counters_.start(*engine_);
}

CpuList Collector::online(const CpuList& attached) {
  // No other can come, and one that goes shows in its counters.
  if (attached.size() == cpu_ids_) return attached;
  std::string line;
  online_file_.clear();
  const bool known = !std::getline(online_file_.seekg(0), line).fail();
  CpuList cpus = known ? parse_cpu_list(line).value_or(attached) : attached;
  std::erase_if(cpus, [&](int cpu) { return std::cmp_greater_equal(cpu, cpu_ids_); });
  return cpus;
}

Tick Collector::collect() {
  const CpuList attached = counters_.attached();
  const CpuList cpus = online(attached);
  engine_->flush(attached);
  table_->flip(cpus);
  const Time now = Clock::now();
  // Reading a counter interrupts its CPU, which thereby sees the flip before the drain begins.
  Tick tick{
      .end = now, .length = now - std::exchange(last_tick_, now), .cpus = counters_.read(*engine_)};
  table_->drain(tick);
  const CpuList alive = counters_.attached();
  counters_.follow(alive == attached ? cpus : online(alive), *engine_);
  return tick;
}

}  // namespace llc
