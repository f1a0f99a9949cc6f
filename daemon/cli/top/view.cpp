#include "cli/top/view.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "base/text.h"

namespace llc {
namespace {

constexpr std::size_t kTrendColumns = 15;
constexpr const char* kColumns = "{:>6} {:>6} {:>8} {:>8}  {}{}";

// Rows with a lower key come first. Rows with equal keys are ordered by name.
double sort_key(const WindowFigures& figures, TopView::Sort sort) {
  const Rates rates = figures.rates.value_or(Rates{});
  switch (sort) {
    case TopView::Sort::misses:
      return -rates.misses;
    case TopView::Sort::references:
      return -rates.references;
    case TopView::Sort::hit_ratio:
      return figures.ratio ? figures.ratio->value : std::numeric_limits<double>::infinity();
    case TopView::Sort::name:
      break;
  }
  return 0;
}

}  // namespace

WindowFigures TopView::figures(const Remote::Row& row) const {
  return row.windows.empty() ? WindowFigures{} : row.windows[window % row.windows.size()];
}

std::vector<const Remote::Row*> TopView::rows(const Remote& remote) const {
  std::vector<const Remote::Row*> shown;
  for (const Remote::Row& row : processes ? remote.processes : remote.cgroups) {
    if (cgroup && row.cgroup != *cgroup) continue;
    const bool idle_other = row.name == kOther && !figures(row).ratio &&
                            figures(row).rates.value_or(Rates{}).misses == 0;
    const std::string words = lower_case(fmt::format("{} {} {}", row.pid, row.name, row.cgroup));
    if (!idle_other && words.find(lower_case(filter)) != std::string::npos) shown.push_back(&row);
  }
  std::ranges::sort(shown, {}, [&](const Remote::Row* row) {
    return std::tuple<double, std::string_view, std::string_view>(sort_key(figures(*row), sort),
                                                                  row->name, row->pid);
  });
  return shown;
}

std::string TopView::title(const Remote& remote) const {
  constexpr std::array kSorts{"misses", "references", "hit ratio", "name"};
  std::string text = processes ? "Processes" : "Cgroups";
  if (cgroup) text += " of " + *cgroup;
  text += fmt::format(" by {}", kSorts.at(static_cast<std::size_t>(sort)));
  if (!remote.windows.empty()) text += ", over " + remote.windows[window % remote.windows.size()];
  return filter.empty() ? text : text + ", matching " + printable(filter);
}

std::string TopView::trend(const Remote::Row& row) const {
  constexpr std::array kBlocks{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr std::array kMarks{"_", ".", ",", "-", "~", "=", "*", "#"};
  if (!with_trend) return "";
  const std::size_t points = std::min(row.trend.size(), kTrendColumns);
  std::string text(kTrendColumns - points, ' ');
  for (const auto& point : std::span(row.trend).last(points)) {
    const auto step = static_cast<std::size_t>(std::clamp(point.value_or(0) * 8, 0.0, 7.0));
    text += point ? (unicode ? kBlocks : kMarks).at(step) : " ";
  }
  return text + "  ";
}

std::string TopView::header() const {
  return fmt::format(fmt::runtime(kColumns), "HIT%", "+/-", "REFS/S", "MISSES/S",
                     with_trend ? fmt::format("{:<{}}  ", "TREND", kTrendColumns) : "",
                     processes ? "PID      NAME" : "NAME");
}

std::string TopView::line(const Remote::Row& row) const {
  const auto [rates, hits] = figures(row);
  const auto percent = [](double share) { return fmt::format("{:.1f}", share * 100); };
  return fmt::format(
      fmt::runtime(kColumns), hits ? percent(hits->value) : "-", hits ? percent(hits->margin) : "-",
      rates ? short_number(rates->references) : "-", rates ? short_number(rates->misses) : "-",
      trend(row), row.pid.empty() ? row.name : fmt::format("{:<8} {}", row.pid, row.name));
}

std::string TopView::host_line(const Remote& remote) const {
  return line(*remote.host) + "whole host";
}

}  // namespace llc
