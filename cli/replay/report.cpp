#include "replay/report.h"

#include <fmt/chrono.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"
#include "export/incidents.h"
#include "export/json.h"

namespace llc {
namespace {

// A recording that starts earlier than this, in 1973, counts from its own start.
constexpr double kEarliestDate = 1e8;

std::string hours_minutes_seconds(double seconds) {
  const long whole = std::lround(seconds);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string moment_text(double time) {
  if (time < kEarliestDate) return hours_minutes_seconds(time);
  return fmt::format("{:%F %T}", fmt::localtime(std::lround(time)));
}

std::string span_text(double start, double end) {
  const std::string zone = end < kEarliestDate
                               ? "after the start"
                               : fmt::format("{:%Z}", fmt::localtime(std::lround(end)));
  return fmt::format("{} to {} {}", moment_text(start), moment_text(end), zone);
}

std::string incident_lines(const Replay& replay) {
  if (replay.incidents.empty()) {
    return replay.has_judged
               ? "No incidents.\n"
               : "No incidents, but no workload was busy for long enough to be judged.\n";
  }
  const std::size_t count = replay.incidents.size();
  std::string text = fmt::format("{} incident{}:\n", count, count == 1 ? "" : "s");
  for (const Incident& incident : replay.incidents) {
    text += fmt::format("{} to {}\n{}", moment_text(incident.start),
                        incident.end ? moment_text(*incident.end) : "the end of the recording",
                        wrap_words(incident_summary(incident), "  "));
  }
  return text;
}

// The name comes last, so that a long one disturbs no other row.
std::string workload_lines(const Replay& replay) {
  constexpr const char* kLayout = "{:>10} {:>8} {:>7} {:>5}  {}\n";
  std::map<std::string, int> namesakes;
  for (const WorkloadTotals& total : replay.workloads) ++namesakes[total.workload->name()];
  std::string text = fmt::format(kLayout, "REFERENCES", "MISSES", "HIT%", "IPC", "WORKLOAD");
  for (const WorkloadTotals& total : replay.workloads) {
    const auto ratio = total.hit_ratio();
    const auto speed = total.instructions_per_cycle();
    const std::string name = total.workload->name();
    const auto count = [&](double value) { return total.was_counted ? short_number(value) : "-"; };
    text += fmt::format(kLayout, count(total.references), count(total.misses),
                        ratio ? fmt::format("{:.1f}%", 100 * *ratio) : "-",
                        speed ? fmt::format("{:.2f}", *speed) : "-",
                        namesakes[name] > 1 ? total.workload->path : name);
  }
  return text;
}

Json whole_count(double count) { return count < 0x1p63 ? Json(std::llround(count)) : Json(count); }

}  // namespace

std::string replay_table(const Replay& replay) {
  if (!replay.start) return "The recording has no rows.\n";
  std::string text =
      fmt::format("From {}, with {} measured.\n", span_text(*replay.start, *replay.end),
                  hours_minutes_seconds(replay.seconds));
  if (replay.traits.level == Level::stand_in) {
    text += "These are stand-in events, and describe no cache.\n";
  } else if (replay.traits.level != Level::unknown && !is_last_level(replay.traits.level)) {
    text += fmt::format("These events count the {} cache, not the last level.\n",
                        level_name(replay.traits.level));
  }
  return fmt::format("{}\n{}\n{}", text, incident_lines(replay), workload_lines(replay));
}

std::string replay_json(const Replay& replay) {
  Json json{{"start", or_null(replay.start)}, {"end", or_null(replay.end)},
            {"seconds", replay.seconds},      {"level", level_name(replay.traits.level)},
            {"incidents", Json::array()},     {"workloads", Json::array()}};
  for (const Incident& incident : replay.incidents) {
    json["incidents"].push_back(incident_json(incident));
  }
  for (const WorkloadTotals& total : replay.workloads) {
    const auto count = [&](double value) {
      return total.was_counted ? whole_count(value) : Json();
    };
    json["workloads"].push_back(
        {{"cgroup", total.workload->path},
         {"name", total.workload->name()},
         {"references", count(total.references)},
         {"misses", count(total.misses)},
         {"hit_ratio", or_null(total.hit_ratio())},
         {"instructions_per_cycle", or_null(total.instructions_per_cycle())}});
  }
  return json_line(json);
}

}  // namespace llc
