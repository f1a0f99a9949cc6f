#include "model/series.h"

#include <algorithm>

namespace llc {

Duration trend_step(const ModelSettings& settings) { return settings.interval * 4; }

Series::Series(std::vector<double> totals, Time start)
    : totals_(std::move(totals)), history_(start) {}

void Series::charge(const CpuTick& cpu, std::span<const Tally> tallies, const Sums& sums) {
  last_cpu_ = cpu.cpu;
  if (!cpu.reliable()) {
    dropped_ += static_cast<double>(tallies[kReferences].count + tallies[kMisses].count);
    return;
  }
  open_.add(sums);
  for (std::size_t event = 0; event < tallies.size(); ++event) {
    if (tallies[event].count == 0) continue;
    totals_[event] += static_cast<double>(tallies[event].count) * cpu.weight(event);
  }
}

void Series::close_tick(const Tick& tick, std::span<const int> unreliable_cpus,
                        const ModelSettings& settings) {
  const double kept = open_.references.count + open_.misses.count;
  const bool unseen = unreliable_cpus.size() == tick.cpus.size() ||
                      std::ranges::binary_search(unreliable_cpus, last_cpu_);
  was_blind_ = dropped_ > kept || (kept == 0 && unseen);
  open_.seconds = to_seconds(tick.length);
  if (was_blind_) open_ = {};

  history_.add(tick.end, open_, settings.windows.empty() ? Duration{} : settings.windows.back());
  trend_.add(tick.end.time_since_epoch() / trend_step(settings),
             {open_.references.count, open_.misses.count});
  open_ = {};
  dropped_ = 0;
}

SeriesFigures Series::figures(const ModelSettings& settings) const {
  SeriesFigures figures{.totals = totals_, .trend = trend_.points()};
  figures.windows.reserve(settings.windows.size());
  for (const Duration length : settings.windows) {
    const Sums sums = history_.last(length);
    WindowFigures& window = figures.windows.emplace_back();
    if (sums.seconds <= 0) continue;
    window.rates = {sums.references.count / sums.seconds, sums.misses.count / sums.seconds};
    if (!was_blind_) window.ratio = hit_ratio(sums);
  }
  return figures;
}

}  // namespace llc
