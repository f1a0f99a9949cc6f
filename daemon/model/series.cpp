#include "model/series.h"

#include <algorithm>

namespace llc {
namespace {

constexpr int kTrendPoints = 30;

}  // namespace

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

  Duration reach = trend_step(settings) * kTrendPoints;
  if (!settings.windows.empty()) reach = std::max(reach, settings.windows.back());
  history_.add(tick.end, was_blind_ ? Sums{} : open_, reach);
  open_ = {};
  dropped_ = 0;
}

SeriesFigures Series::figures(const ModelSettings& settings) const {
  SeriesFigures figures{.totals = totals_};
  for (const Duration length : settings.windows) {
    const Sums sums = history_.last(length);
    WindowFigures& window = figures.windows.emplace_back();
    if (sums.seconds <= 0) continue;
    window.rates = {sums.references.count / sums.seconds, sums.misses.count / sums.seconds};
    if (!was_blind_) window.ratio = hit_ratio(sums);
  }
  const Duration step = trend_step(settings);
  figures.trend.reserve(kTrendPoints);
  for (int point = kTrendPoints; point > 0; --point) {
    const Sums sums = history_.between(step * point, step * (point - 1));
    figures.trend.emplace_back(hit_ratio(sums.references.count, sums.misses.count));
  }
  return figures;
}

}  // namespace llc
