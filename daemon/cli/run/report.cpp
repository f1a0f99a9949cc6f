#include "cli/run/report.h"

#include <fmt/core.h>

#include <cmath>

namespace llc {
namespace {

using Maybe = std::optional<double>;

Json quotient(Maybe above, Maybe below, double factor = 1) {
  return above && below && *below > 0 ? Json(*above / *below * factor) : Json();
}

Maybe sum_of(Maybe one, Maybe other) { return one && other ? Maybe(*one + *other) : std::nullopt; }

std::string with_commas(long long number) {
  std::string digits = std::to_string(number);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, ",");
  return digits;
}

struct FigureLine {
  const char* key;
  const char* label;
  double factor;
  const char* unit;
};

constexpr std::array<FigureLine, 9> kFigureLines{{
    {"hit_ratio", "hit ratio", 100, "%"},
    {"load_miss_ratio", "of loads miss", 100, "%"},
    {"store_miss_ratio", "of stores miss", 100, "%"},
    {"load_store_miss_ratio", "of loads and stores miss", 100, "%"},
    {"prefetch_miss_ratio", "of prefetches miss", 100, "%"},
    {"misses_per_thousand_instructions", "misses per thousand instructions", 1, ""},
    {"instructions_per_cycle", "instructions per cycle", 1, ""},
    {"fill_bytes_per_second", "fill bandwidth", 1e-9, " GB/s"},
    {"access_bytes_per_second", "access bandwidth", 1e-9, " GB/s"},
}};

}  // namespace

Json run_figures(const RunCounts& counts) {
  const auto of = [&](const std::string& name) -> Maybe {
    for (const auto& counted : counts.events) {
      if (counted.event.name == name) return counted.count;
    }
    return std::nullopt;
  };
  const auto miss_ratio = [&](const std::string& operation) {
    return quotient(of(operation + "_misses"), of(operation + "_references"));
  };
  const auto bandwidth = [&](Maybe lines) {
    return counts.line_bytes
               ? quotient(lines, counts.seconds, static_cast<double>(*counts.line_bytes))
               : Json();
  };
  const Event& misses = counts.events[kMisses].event;
  Json events;
  for (const auto& [event, count, running_ratio] : counts.events) {
    events[event.name] = {{"spec", event.spec},
                          {"count", count ? Json(std::llround(*count)) : Json()},
                          {"running_ratio", running_ratio}};
  }
  const bool paired = of("references") && of("misses");
  return {
      {"seconds", counts.seconds},
      {"level", level_name(pair_level(counts.events[kReferences].event, misses))},
      {"events", events},
      {"hit_ratio", paired ? or_null(hit_ratio(*of("references"), *of("misses"))) : Json()},
      {"load_miss_ratio", miss_ratio("load")},
      {"store_miss_ratio", miss_ratio("store")},
      {"load_store_miss_ratio", quotient(sum_of(of("load_misses"), of("store_misses")),
                                         sum_of(of("load_references"), of("store_references")))},
      {"prefetch_miss_ratio", miss_ratio("prefetch")},
      {"misses_per_thousand_instructions", quotient(of("misses"), of("instructions"), 1000)},
      {"instructions_per_cycle", quotient(of("instructions"), of("cycles"))},
      {"fill_bytes_per_second", is_last_level(misses.level) ? bandwidth(of("misses")) : Json()},
      {"access_bytes_per_second", bandwidth(of("access"))}};
}

std::string run_text(const Json& figures) {
  std::string text =
      fmt::format("\nCache level {}, over {:.3f} s:\n", figures["level"].get<std::string>(),
                  figures["seconds"].get<double>());
  for (const auto& [name, event] : figures["events"].items()) {
    const double running = event["running_ratio"];
    const bool counted = !event["count"].is_null();
    text += fmt::format(
        "{:>18}  {} ({}{})\n", counted ? with_commas(event["count"]) : "not counted", name,
        event["spec"].get<std::string>(),
        counted && running < 0.995 ? fmt::format(", scaled from {:.0f}% of the time", running * 100)
                                   : "");
  }
  for (const auto& [key, label, factor, unit] : kFigureLines) {
    if (figures[key].is_null()) continue;
    text += fmt::format("{:>18}  {}\n",
                        fmt::format("{:.2f}{}", figures[key].get<double>() * factor, unit), label);
  }
  return text;
}

}  // namespace llc
