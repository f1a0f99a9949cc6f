// Writes the metrics that exist in every scope: for the host, each cgroup, each process and
// each program.

#include <cmath>

#include "events/roles.h"
#include "export/metrics.h"

namespace llc {
namespace {

constexpr bool family_exists(std::string_view name) {
  return name.empty() || std::ranges::count(families::kAll, name, &families::Family::name) == 1;
}

constexpr bool families_exist(const RoleRow& row) {
  return family_exists(row.family) && family_exists(row.bytes_family);
}

static_assert(std::ranges::all_of(kRoles, families_exist),
              "A row in events/roles.h names a family that export/families.h does not have.");

class ScopeWriter {
 public:
  ScopeWriter(Page& page, const Snapshot& snapshot, std::string_view scope,
              std::span<const SeriesFigures> series)
      : page_(page), snapshot_(snapshot), scope_(scope), series_(series) {
    for (const SeriesFigures& one : series) {
      auto& labels = labels_.emplace_back();
      if (scope == "process") labels = {{"pid", one.pid}, {"comm", one.comm}};
      if (scope == "program") labels = {{"comm", one.comm}};
      if (scope == "process" || scope == "cgroup") labels.push_back({"cgroup", one.workload->path});
    }
  }

  void write() {
    for (const families::Family& family : families::kAll) {
      if (!family.name.starts_with("llc_SCOPE_")) continue;
      role_counts(family);
      role_bytes(family);
    }
    windows("llc_SCOPE_references_per_second", &WindowFigures::rates, &Rates::references);
    windows("llc_SCOPE_misses_per_second", &WindowFigures::rates, &Rates::misses);
    windows("llc_SCOPE_hit_ratio", &WindowFigures::ratio, &HitRatio::value);
    windows("llc_SCOPE_hit_ratio_margin", &WindowFigures::ratio, &HitRatio::margin);
    page_.begin("llc_SCOPE_events_total", scope_);
    for (const Event& event : snapshot_.events) {
      if (event.extra) totals(event.name, {event.name});
    }
  }

 private:
  // The event's position in the totals, or nothing if it is not open.
  std::optional<std::size_t> position_of(std::string_view name) const {
    const auto found = std::ranges::find(snapshot_.events, name, &Event::name);
    if (found == snapshot_.events.end()) return std::nullopt;
    return found - snapshot_.events.begin();
  }

  // A total that is falling short is left out, because its rate would look like the whole one.
  void totals(std::string_view name, std::initializer_list<std::string_view> labels) {
    const auto event = position_of(name);
    if (!event || !snapshot_.figures.events[*event].complete) return;
    for (std::size_t i = 0; i < series_.size(); ++i) {
      if (series_[i].complete) page_.add(std::round(series_[i].totals[*event]), labels, labels_[i]);
    }
  }

  void role_counts(const families::Family& family) {
    if (std::ranges::count(kRoles, family.name, &RoleRow::family) == 0) return;
    page_.begin(family, scope_);
    for (const RoleRow& row : kRoles) {
      if (row.family != family.name) continue;
      if (row.label.empty()) {
        totals(row.name, {});
      } else {
        totals(row.name, {row.label});
      }
    }
  }

  void role_bytes(const families::Family& family) {
    const auto events = events_in_bytes_family(family.name, snapshot_.events);
    const auto is_complete = [&](std::size_t event) {
      return snapshot_.figures.events[event].complete;
    };
    const auto line_bytes = snapshot_.topology.line_bytes;
    if (!line_bytes || events.empty() || !std::ranges::all_of(events, is_complete)) return;
    page_.begin(family, scope_);
    for (std::size_t i = 0; i < series_.size(); ++i) {
      if (!series_[i].complete) continue;
      double lines = 0;
      for (const std::size_t event : events) lines += std::round(series_[i].totals[event]);
      page_.add(lines * static_cast<double>(*line_bytes), {}, labels_[i]);
    }
  }

  template <typename Part>
  void windows(families::Name family, std::optional<Part> WindowFigures::* part,
               double Part::* value) {
    page_.begin(family, scope_);
    for (std::size_t window = 0; window < snapshot_.figures.windows.size(); ++window) {
      const std::string label = format_duration(snapshot_.figures.windows[window]);
      for (std::size_t i = 0; i < series_.size(); ++i) {
        if (const auto& known = series_[i].windows[window].*part) {
          page_.add(*known.*value, {label}, labels_[i]);
        }
      }
    }
  }

  Page& page_;
  const Snapshot& snapshot_;
  std::string_view scope_;
  std::span<const SeriesFigures> series_;
  std::vector<std::vector<Page::Label>> labels_;  // The scope's labels for each of `series_`.
};

}  // namespace

void add_scope_metrics(Page& page, const Snapshot& snapshot) {
  ScopeWriter(page, snapshot, "host", {&snapshot.figures.host, 1}).write();
  ScopeWriter(page, snapshot, "cgroup", snapshot.figures.cgroups).write();
  ScopeWriter(page, snapshot, "process", snapshot.figures.processes).write();
  ScopeWriter(page, snapshot, "program", snapshot.figures.programs).write();
}

}  // namespace llc
