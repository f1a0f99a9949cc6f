#include <algorithm>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/run/child.h"
#include "cli/run/report.h"
#include "kernel/diagnosis.h"
#include "perf/level_probe.h"
#include "perf/process_counters.h"

namespace llc {
namespace {

// Why the references and misses mean nothing, if they do not.
std::optional<Error> main_pair_problem(const std::vector<Event>& events,
                                       const std::vector<EventTick>& ticks) {
  if (ticks[kReferences].running.count() == 0) {
    return Error{"the references and misses never got a hardware counter",
                 "Stop the other program that holds the counters, which may be this daemon. If the "
                 "command is very short, run it for longer"};
  }
  return silent_counters(events, CpuTick{.events = ticks}.counted());
}

}  // namespace

Result<int> run_command(Config config, const RunOptions& options) {
  config.events.operations = true;
  config.events.bandwidth = true;
  const Plan plan = plan_and_probe_events(config.events, config.paths);
  auto child = Child::start(options.command);
  if (!child) return fail(child.error());
  auto counters = ProcessCounters::open(plan, [&](auto members) { return open_on_process(members, child->pid()); }, config.paths);
  if (!counters) return fail(counters.error());

  const Time start = Clock::now();
  if (const auto released = child->release(); !released) {
    log(LogLevel::error, released.error().text());
    return Child::status_for(released.error());
  }
  const int status = child->wait();
  RunCounts counts{.seconds = to_seconds(Clock::now() - start),
                   .line_bytes = read_topology(config.paths).line_bytes};
  const std::vector<Event>& events = counters->events();
  const std::vector<EventTick> ticks = counters->read();
  for (std::size_t i = 0; i < events.size(); ++i) {
    counts.events.push_back({events[i], ticks[i].scaled(ticks[i].count), ticks[i].running_ratio()});
  }
  std::vector<Error> problems = counters->problems();
  if (const auto problem = main_pair_problem(events, ticks)) {
    problems.push_back(*problem);
    counts.events[kReferences].count.reset();
    counts.events[kMisses].count.reset();
  }

  Json figures = run_figures(counts);
  figures["warnings"] = Json::array();
  for (const Error& problem : problems) {
    figures["warnings"].push_back(problem.text());
    if (!options.json) log(LogLevel::warn, problem.text());
  }
  std::ignore = write_text(options.json ? json_line(figures) : run_text(figures), stderr);
  return Child::pass_on(status);
}

}  // namespace llc
