#include "export/incidents.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace llc {
namespace {

constexpr std::size_t kMaxVictims = 50;

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string reason(const Incident& incident) {
  if (!incident.suspects.empty()) return "because of " + incident.suspects.front().workload->name();
  if (incident.cause == Cause::own) return "because its own work changed";
  if (incident.cause == Cause::moved) return "because it moved to another cache";
  if (incident.cause == Cause::throttled) return "because its CPU quota throttled it";
  if (incident.cause == Cause::cpu_wait) return "because it had to wait for a CPU";
  return "for an unknown reason";
}

std::optional<std::string> hit_ratio_change(const Incident& incident) {
  if (!incident.hit_ratio || !incident.usual_hit_ratio) return std::nullopt;
  return fmt::format("{:.1f}% instead of {:.1f}%", incident.hit_ratio->value * 100,
                     *incident.usual_hit_ratio * 100);
}

// Says what the victim suffers, such as "is 18% slower".
std::string harm_done(const Incident& incident, bool past) {
  if (incident.cost) {
    const long percent =
        std::lround(100 * (past ? *incident.cost : incident.recent_cost.value_or(*incident.cost)));
    return fmt::format("{} {}% slower", past ? "was" : "is",
                       percent > 0 ? std::to_string(percent) : "less than 1");
  }
  const auto change = hit_ratio_change(incident);
  return fmt::format("{} {}", past ? "had" : "has",
                     change ? "a hit ratio of " + *change : "a lower hit ratio than usual");
}

std::string on_cache(std::optional<int> cache_id) {
  return cache_id ? fmt::format(" on cache {}", *cache_id) : "";
}

// Lists the suspects or, if there are none, the neighbours that missed most.
std::string neighbours_text(const Incident& incident) {
  std::vector<std::string> items;
  items.reserve(incident.suspects.size());
  for (const auto& [workload, cache_id, score] : incident.suspects) {
    items.push_back(
        fmt::format("{}{} (score {:.2f})", workload->name(), on_cache(cache_id), score));
  }
  if (!items.empty()) {
    return fmt::format("Suspect{}: {}.", items.size() == 1 ? "" : "s", fmt::join(items, ", "));
  }
  for (const auto& [workload, cache_id, share] : incident.top_missers) {
    items.push_back(fmt::format("{}{} ({:.0f}% of the misses)", workload->name(),
                                on_cache(cache_id), share * 100));
  }
  if (items.empty()) return "";
  return fmt::format("No neighbour is suspected. Those that missed most: {}.",
                     fmt::join(items, ", "));
}

}  // namespace

std::string rough_duration(double seconds) {
  if (seconds < 120) return counted(std::lround(std::max(seconds, 0.0)), "second");
  if (seconds < 7200) return counted(std::lround(seconds / 60), "minute");
  return counted(std::lround(seconds / 3600), "hour");
}

Json neighbour_json(const Workload& workload, std::optional<int> cache_id) {
  return {{"cgroup", workload.path}, {"name", workload.name()}, {"cache_id", or_null(cache_id)}};
}

std::string incident_summary(const Incident& incident) {
  const bool recovering = incident.recovered && !incident.end;
  return fmt::format(
      "{} {}{}, for {}, {}{}.", incident.workload->name(), recovering ? "has recovered: it " : "",
      harm_done(incident, recovering || incident.end), rough_duration(incident.seconds),
      reason(incident), incident.cost ? "" : "; the cost is unknown");
}

std::string incident_detail(const Incident& incident) {
  std::string neighbours = neighbours_text(incident);
  const auto change = hit_ratio_change(incident);
  // Without a cost, the summary gives the hit ratio already.
  if (!change || !incident.cost) return neighbours;
  return fmt::format("Its hit ratio {} {}.{}{}", incident.recovered || incident.end ? "was" : "is",
                     *change, neighbours.empty() ? "" : " ", neighbours);
}

std::span<const Incident> open_incidents(const Snapshot& snapshot) {
  if (!snapshot.is_judging()) return {};
  return snapshot.findings.open;
}

std::span<const Incident> victims(const Snapshot& snapshot) {
  const auto open = open_incidents(snapshot);
  return open.first(std::min(open.size(), kMaxVictims));
}

HostVerdict verdict_on(const Snapshot& snapshot) {
  const Findings& findings = snapshot.findings;
  if (!snapshot.is_judging()) {
    return {"unknown", fmt::format("Incidents cannot be found while {} measured.",
                                   snapshot.not_ready ? "nothing is" : "some CPU is not")};
  }
  if (!findings.open.empty()) {
    return {"incidents", counted(findings.open.size(), "open incident") + "."};
  }
  if (snapshot.figures.cgroups.empty()) {
    return {"off", "Incidents cannot be found, because no cgroup is tracked."};
  }
  if (findings.judged > 0) {
    std::string summary =
        fmt::format("All is well: no incident in {}.", counted(findings.judged, "busy workload"));
    if (findings.learning > 0)
      summary += fmt::format(" Still learning {} more.", findings.learning);
    if (findings.unmeasured > 0)
      summary += fmt::format(" {} more cannot be measured now.", findings.unmeasured);
    return {"well", summary};
  }
  if (findings.unmeasured > 0) {
    return {"unknown", fmt::format("Incidents cannot be found in {}, whose CPUs are not counting.",
                                   counted(findings.unmeasured, "busy workload"))};
  }
  if (findings.learning > 0) {
    return {"learning", fmt::format("Still learning what is usual for {}.",
                                    counted(findings.learning, "busy workload"))};
  }
  return {"idle", "Nothing is judged now, because every workload is nearly idle or ignored."};
}

Json verdict_json(const Snapshot& snapshot) {
  const auto [state, summary] = verdict_on(snapshot);
  const auto if_known = [&](std::size_t count) {
    return snapshot.is_judging() ? Json(count) : Json();
  };
  return {{"state", state},
          {"summary", summary},
          {"judged", if_known(snapshot.findings.judged)},
          {"learning", if_known(snapshot.findings.learning)}};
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
          {"recent_cost", or_null(incident.recent_cost)},
          {"slowdown", or_null(incident.slowdown)},
          {"recovered", incident.recovered},
          {"summary", incident_summary(incident)}};
}

std::string render_incidents(const Snapshot& snapshot) {
  Json incidents = Json::array();
  for (const Incident& open : open_incidents(snapshot)) incidents.push_back(incident_json(open));
  for (const Incident& ended : snapshot.findings.ended) incidents.push_back(incident_json(ended));
  return json_line({{"incidents", std::move(incidents)}, {"verdict", verdict_json(snapshot)}});
}

}  // namespace llc
