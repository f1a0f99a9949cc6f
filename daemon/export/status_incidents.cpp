#include "export/status_incidents.h"

#include <fmt/chrono.h>

#include <cmath>

#include "base/text.h"
#include "export/html.h"
#include "export/incidents.h"

namespace llc {
namespace {

constexpr std::size_t kIncidentsShown = 15;

// A line of the plot, drawn so that its peak reaches the top.
struct PlotLine {
  std::string path;
  double peak = 0;
};

PlotLine line_of(const Plot& plot, std::optional<double> (Plot::Point::*value)() const) {
  PlotLine line;
  std::vector<std::optional<double>> points;
  for (const Plot::Point& point : plot.points()) {
    line.peak = std::max(line.peak, points.emplace_back((point.*value)()).value_or(0));
  }
  for (std::optional<double>& point : points) {
    if (point && line.peak > 0) *point /= line.peak;
  }
  line.path = svg_path(points);
  return line;
}

std::string plot_html(const Incident& incident) {
  const Plot& plot = *incident.plot;
  if (plot.points().size() < 2) return "";
  const PlotLine victim = line_of(plot, &Plot::Point::cost);
  std::string paths = fmt::format("<path class=victim d='{}'/>", victim.path);
  std::string key =
      fmt::format("<span class=victim>{}, up to {:.0f}{}</span>", incident.cost ? "Cost" : "Fall",
                  100 * victim.peak, incident.cost ? "%" : " points");
  const PlotLine suspect = line_of(plot, &Plot::Point::misses_per_second);
  if (!incident.suspects.empty() && suspect.peak > 0) {
    paths = fmt::format("<path class=suspect d='{}'/>", suspect.path) + paths;
    key += fmt::format("<span class=suspect>Suspect, up to {} misses/s</span>",
                       short_number(suspect.peak));
  }
  return fmt::format(
      "<figure><svg viewBox='0 0 {} 100' preserveAspectRatio='none' role='img' "
      "aria-label='the incident over time'>{}</svg><figcaption>{}<span>Over {}</span></figcaption>"
      "</figure>",
      plot.points().size() - 1, paths, key, rough_duration(plot.seconds()));
}

std::string incident_html(const Incident& incident, const Snapshot& snapshot) {
  std::string detail = incident_detail(incident);
  const char* tone = incident.recovered ? "good" : "bad";
  if (incident.end) {
    tone = "soft";
    detail = fmt::format("It began at {:%F %T} UTC, and ended {} ago. {}",
                         fmt::gmtime(std::lround(incident.start)),
                         rough_duration(std::max(snapshot.timestamp - *incident.end, 0.0)), detail);
  }
  return fmt::format("<div class='note incident {}'><p><b>{}</b>{}</p>{}</div>\n", tone,
                     escape_html(incident_summary(incident)),
                     detail.empty() ? "" : "<small>" + escape_html(detail) + "</small>",
                     plot_html(incident));
}

std::string list_html(std::span<const Incident> incidents, const Snapshot& snapshot) {
  std::string html;
  const std::size_t shown = std::min(incidents.size(), kIncidentsShown);
  for (const Incident& incident : incidents.first(shown)) html += incident_html(incident, snapshot);
  if (shown == incidents.size()) return html;
  return html +
         fmt::format("<p class=soft><a href='api/v1/incidents'>The JSON</a> lists {} more.</p>\n",
                     incidents.size() - shown);
}

}  // namespace

std::string open_incidents_html(const Snapshot& snapshot) {
  const auto open = open_incidents(snapshot);
  if (!open.empty()) return list_html(open, snapshot);
  const auto [state, summary] = verdict_on(snapshot);
  return fmt::format("<p class='note incident {}'><b>{}</b></p>\n",
                     state == "well" ? "good" : "soft", escape_html(summary));
}

std::string ended_incidents_html(const Snapshot& snapshot) {
  if (snapshot.findings.ended.empty()) return "";
  return "<h2>Recent incidents</h2>\n" + list_html(snapshot.findings.ended, snapshot);
}

}  // namespace llc
