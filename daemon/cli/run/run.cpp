#include <algorithm>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/run/child.h"
#include "cli/run/report.h"
#include "kernel/diagnosis.h"
#include "kernel/process_counters.h"

namespace llc {
namespace {

// As in a shell.
constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;

}  // namespace

Result<int> run_command(Config config, const RunOptions& options) {
  config.events.operations = config.events.bandwidth = true;
  const Plan plan = plan_events(config.events, config.paths);
  auto child = Child::start(options.command);
  if (!child) return fail(child.error());
  auto counters = ProcessCounters::open(plan, child->pid(), config.paths);
  if (!counters) return fail(counters.error());

  const Time start = Clock::now();
  if (const auto released = child->release(); !released) {
    log(LogLevel::error, released.error().text());
    return released.error().code == ENOENT ? kNotFound : kCannotRun;
  }
  const int status = child->wait();
  RunCounts counts{.seconds = to_seconds(Clock::now() - start),
                   .line_bytes = read_topology(config.paths).line_bytes};
  const std::vector<Event>& events = counters->events();
  const std::vector<EventTick> ticks = counters->read();
  for (std::size_t i = 0; i < events.size(); ++i) {
    counts.events.push_back({events[i], ticks[i].scaled(ticks[i].count), ticks[i].running_ratio()});
  }
  std::vector<Error> warnings = counters->problems();
  if (const auto silent = silent_counters(events, CpuTick{.events = ticks}.counted())) {
    warnings.push_back(*silent);
    counts.events[kReferences].count = counts.events[kMisses].count = std::nullopt;
  }

  Json figures = run_figures(counts);
  figures["warnings"] = Json::array();
  for (const Error& warning : warnings) {
    figures["warnings"].push_back(warning.text());
    if (!options.json) log(LogLevel::warn, warning.text());
  }
  std::ignore = write_text(options.json ? json_line(figures) : run_text(figures), stderr);
  return Child::pass_on(status);
}

}  // namespace llc
