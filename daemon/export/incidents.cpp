#include "export/incidents.h"

#include <fmt/core.h>

#include <cmath>

namespace llc {
namespace {

std::string rough_duration(double seconds) {
  if (seconds < 120) return fmt::format("{:.0f} seconds", seconds);
  if (seconds < 7200) return fmt::format("{:.0f} minutes", seconds / 60);
  return fmt::format("{:.0f} hours", seconds / 3600);
}

std::string reason(const Incident& incident) {
  switch (incident.cause) {
    case Cause::neighbor:
      return "because of " + incident.suspects.front().workload->name();
    case Cause::own:
      return "because of a change of its own";
    case Cause::moved:
      return "because it moved to another cache";
    case Cause::unknown:
      break;
  }
  return "for an unknown reason";
}

Json neighbour_json(const Workload& workload, std::optional<int> cache_id) {
  return {{"cgroup", workload.path}, {"name", workload.name()}, {"cache_id", or_null(cache_id)}};
}

}  // namespace

std::string incident_summary(const Incident& incident) {
  const bool over = incident.end || incident.recovered;
  const std::string harm =
      incident.cost ? fmt::format("{} {:.0f}% slower", over ? "was" : "is", *incident.cost * 100)
                    : fmt::format("{} more, at an unknown cost", over ? "missed" : "misses");
  return fmt::format("{} {}, for {}, {}{}.", incident.workload->name(), harm,
                     rough_duration(incident.seconds), reason(incident),
                     over && !incident.end ? ", and has recovered" : "");
}

Json suspects_json(const Incident& incident) {
  Json suspects = Json::array();
  for (const auto& [workload, cache_id, score] : incident.suspects) {
    suspects.push_back(neighbour_json(*workload, cache_id));
    suspects.back()["score"] = score;
  }
  return suspects;
}

Json incident_json(const Incident& incident) {
  Json top_missers = Json::array();
  for (const auto& [workload, cache_id, share] : incident.top_missers) {
    top_missers.push_back(neighbour_json(*workload, cache_id));
    top_missers.back()["share"] = share;
  }
  return {{"cgroup", incident.workload->path},
          {"name", incident.workload->name()},
          {"start", incident.start},
          {"end", or_null(incident.end)},
          {"cost", or_null(incident.cost)},
          {"cause", cause_name(incident.cause)},
          {"suspects", suspects_json(incident)},
          {"usual_hit_ratio", or_null(incident.usual_hit_ratio)},
          {"hit_ratio", incident.hit_ratio ? Json(incident.hit_ratio->value) : Json()},
          {"top_missers", std::move(top_missers)},
          {"slowdown", or_null(incident.slowdown)},
          {"recovered", incident.recovered},
          {"summary", incident_summary(incident)}};
}

}  // namespace llc
