#include "export/json.h"

#include <cmath>

#include "export/incidents.h"

namespace llc {
namespace {

Json error_json(const Error& error) {
  return {{"message", error.message}, {"remedy", error.remedy}};
}

Json series_json(Json object, const SeriesFigures& series, const Snapshot& snapshot) {
  const Figures& figures = snapshot.figures;
  const auto total = [&](std::size_t event) {
    return snapshot.lacks_cache_figures ? Json() : Json(std::llround(series.totals[event]));
  };
  object["references"] = total(kReferences);
  object["misses"] = total(kMisses);
  object["windows"] = Json::object();
  for (std::size_t i = 0; i < figures.windows.size(); ++i) {
    const auto& [rates, ratio] = series.windows[i];
    object["windows"][format_duration(figures.windows[i])] = {
        {"references_per_second", rates ? Json(rates->references) : Json()},
        {"misses_per_second", rates ? Json(rates->misses) : Json()},
        {"hit_ratio", ratio ? Json(ratio->value) : Json()},
        {"hit_ratio_margin", ratio ? Json(ratio->margin) : Json()},
        {"instructions_per_cycle", or_null(series.instructions_per_cycle[i])}};
  }
  Json& trend = object["trend"] = Json::array();
  for (const auto point : series.trend) {
    trend.push_back(point ? Json(std::round(*point * 1e4) / 1e4) : Json());
  }
  return object;
}

Json events_json(const Snapshot& snapshot) {
  Json events = Json::object();
  for (const Event& event : snapshot.events) {
    events[event.name] = {
        {"available", true}, {"spec", event.spec}, {"level", level_name(event.level)}};
  }
  for (const UncoreFigures& event : snapshot.uncore) {
    events[event.name] = {
        {"available", true}, {"spec", event.spec}, {"level", level_name(Level::unknown)}};
  }
  for (const MissingEvent& event : snapshot.missing) {
    events[event.name] = {{"available", false}, {"reason", error_json(event.reason)}};
  }
  return events;
}

Json victim_json(const Incident& incident) {
  const std::optional<HitRatio>& ratio = incident.hit_ratio;
  return {{"cgroup", incident.workload->path},
          {"name", incident.workload->name()},
          {"usual_hit_ratio", or_null(incident.usual_hit_ratio)},
          {"hit_ratio", ratio ? Json(ratio->value) : Json()},
          {"hit_ratio_margin", ratio ? Json(ratio->margin) : Json()},
          {"seconds", incident.seconds},
          {"suspects", suspects_json(incident)}};
}

void add_figures(Json& json, const Snapshot& snapshot) {
  const Figures& figures = snapshot.figures;
  for (const auto& [workload, cache_id, rates] : figures.caches) {
    json["caches"].push_back({{"cache_id", cache_id},
                              {"cgroup", workload->path},
                              {"name", workload->name()},
                              {"references_per_second", rates.references},
                              {"misses_per_second", rates.misses}});
  }
  json["host"] = series_json({}, figures.host, snapshot);
  for (const SeriesFigures& series : figures.cgroups) {
    const Workload& workload = *series.workload;
    json["cgroups"].push_back(series_json({{"cgroup", workload.path},
                                           {"name", workload.name()},
                                           {"unit", workload.unit},
                                           {"runtime", workload.runtime},
                                           {"container_id", workload.container_id},
                                           {"workload_container", workload.container},
                                           {"workload_pod", workload.pod},
                                           {"workload_namespace", workload.pod_namespace},
                                           {"workload_owner", workload.owner},
                                           {"slice", workload.slice}},
                                          series, snapshot));
  }
  for (const SeriesFigures& series : figures.processes) {
    json["processes"].push_back(
        series_json({{"pid", series.pid}, {"comm", series.comm}, {"cgroup", series.workload->path}},
                    series, snapshot));
  }
  for (const SeriesFigures& series : figures.programs) {
    json["programs"].push_back(series_json({{"comm", series.comm}}, series, snapshot));
  }
}

}  // namespace

std::string json_line(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string render_json(const Snapshot& snapshot) {
  Json json{{"version", LLC_VERSION},
            {"timestamp", snapshot.timestamp},
            {"ready", !snapshot.not_ready},
            {"problems", Json::array()},
            {"mode", mode_name(snapshot.mode)},
            {"cpu_model", snapshot.cpu_model},
            {"cpus_online", snapshot.topology.cpus.size()},
            {"cpus_attached", snapshot.attached},
            {"exact_cpus", snapshot.figures.exact_cpus()},
            {"excluded_cpus", snapshot.excluded},
            {"interval_seconds", to_seconds(snapshot.interval)},
            {"trend_step_seconds", to_seconds(snapshot.figures.trend_step)},
            {"windows", Json::array()},
            {"events", events_json(snapshot)},
            {"host", nullptr},
            {"verdict", verdict_json(snapshot)},
            {"incidents", Json::array()},
            {"victims", Json::array()},
            {"caches", Json::array()},
            {"cgroups", Json::array()},
            {"processes", Json::array()},
            {"programs", Json::array()}};
  if (snapshot.not_ready) json["problems"].push_back(error_json(*snapshot.not_ready));
  for (const Error& problem : snapshot.problems) json["problems"].push_back(error_json(problem));
  for (const Duration window : snapshot.figures.windows) {
    json["windows"].push_back(format_duration(window));
  }
  if (snapshot.measuring) add_figures(json, snapshot);
  for (const Incident& open : open_incidents(snapshot)) {
    json["incidents"].push_back(incident_json(open));
  }
  for (const Incident& open : victims(snapshot)) json["victims"].push_back(victim_json(open));
  return json_line(json);
}

}  // namespace llc
