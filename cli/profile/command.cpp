#include "profile/command.h"

#include <fmt/core.h>

#include <sstream>

#include "base/text.h"
#include "perf/excluded_cpus.h"
#include "perf/level_probe.h"
#include "profile/formats.h"
#include "profile/report_file.h"
#include "profile/target.h"
#include "run/child.h"
#include "runtime/event_loop.h"
#include "runtime/exit_status.h"
#include "runtime/output.h"
#include "runtime/stop.h"

namespace llc {
namespace {

constexpr Duration kDefaultProfileDuration = std::chrono::seconds(10);
constexpr Duration kBetweenDrains = std::chrono::milliseconds(50);
constexpr Duration kBetweenProgressLines = std::chrono::milliseconds(250);

// Replaces the line of progress, if standard error is a terminal.
void show_progress(const std::string& text) {
  if (isatty(STDERR_FILENO) != 0) std::ignore = write_text("\r" + text + "\x1b[K", STDERR_FILENO);
}

// Samples until the time is up, the target has ended, or the user interrupts.
Result<> sample_target(Recorder& recorder, const ProfileOptions& options, Child* child) {
  const std::optional<Duration> duration =
      child != nullptr ? options.duration : options.duration.value_or(kDefaultProfileDuration);
  const Fd signals = child != nullptr ? child->open_signal_descriptor() : Fd();
  EventLoop loop;
  const Time start = Clock::now();
  const auto on_wake = [&] {
    recorder.drain();
    if (child != nullptr ? child->poll() : recorder.target_ended()) loop.stop();
  };
  for (const int fd : recorder.wake_descriptors()) loop.watch(fd, on_wake);
  loop.every(kBetweenDrains, on_wake);
  if (duration) loop.every(*duration, [&] { loop.stop(); });
  if (child != nullptr) {
    loop.watch(signals.get(), on_wake);
    // The command may be writing to the same terminal, so this line is never redrawn.
    if (isatty(STDERR_FILENO) != 0) log(LogLevel::info, "sampling the command; Ctrl-C ends early");
  } else {
    loop.stop_on_signal();
    if (!options.output) loop.stop_when_reader_leaves();
    loop.every(kBetweenProgressLines, [&] {
      show_progress(fmt::format("Sampling: {:.0f} s of {}, {} samples. Ctrl-C ends early.",
                                to_seconds(Clock::now() - start), format_duration(*duration),
                                recorder.samples()));
    });
  }
  return loop.run();
}

void write_profile(const Profile& profile, const ProfileOptions& options, std::ostream& out) {
  if (options.format == ProfileFormat::table) write_table(profile, options.by, options.rows, out);
  if (options.format == ProfileFormat::folded) write_folded(profile, out);
  if (options.format == ProfileFormat::pprof) write_pprof(profile, out);
  if (options.format == ProfileFormat::svg) write_flame_graph(profile, out);
}

// Refuses a base of other events, and passes on what is in doubt about it.
Result<> check_base(const ProfileSummary& base, const EventGroup& events) {
  const std::string ours = printable(events[kReferences].spec + " and " + events[kMisses].spec);
  if (base.events != ours) {
    return fail(
        fmt::format("the base is of {}, but this profile would be of {}", base.events, ours),
        "Choose the same events with --events.references and --events.misses");
  }
  for (const std::string& warning : base.warnings) log(LogLevel::warn, "in the base, " + warning);
  if (!base.has_variances) {
    log(LogLevel::warn, "the base has no margins, so they assume the present --rate or --period");
  }
  return {};
}

// The profile is read as its base was, so that both have the same names.
Result<ProfileComparison> compare_with(const ProfileSummary& base, const Profile& profile,
                                       const ProfileOptions& options) {
  const auto now = summarize_pprof(encode_pprof(profile));
  if (!now) return fail("cannot compare this profile: " + now.error().message);
  return compare_profiles(base, *now, options.by, options.rate);
}

SymbolDetail detail_for(const ProfileOptions& options) {
  if (options.by == ProfileBy::file && options.format == ProfileFormat::table) {
    return SymbolDetail::functions;
  }
  const bool needs_lines =
      options.by == ProfileBy::line || options.format == ProfileFormat::pprof || options.base;
  return needs_lines ? SymbolDetail::lines : SymbolDetail::inlined_calls;
}

Result<> write_report(Recorder recorder, const ProfileOptions& options,
                      const std::optional<ProfileSummary>& base,
                      const std::optional<ReportFile>& file) {
  show_progress("Reading symbols...");
  const auto profile = recorder.finish(detail_for(options));
  show_progress("");
  if (!profile) return fail(profile.error());
  for (const Error& problem : profile->problems()) log(LogLevel::warn, problem.text());
  // A profile that cannot be compared is still worth its plain table.
  const auto comparison = base ? compare_with(*base, *profile, options) : fail("no base");
  const auto writer = [&](std::ostream& out) {
    if (comparison) {
      write_changes(*profile, *comparison, options.rows, out);
    } else {
      write_profile(*profile, options, out);
    }
  };
  if (file) {
    TRY(file->write(writer));
  } else {
    std::ostringstream report;
    writer(report);
    TRY(ignore_closed_pipe(write_text(report.view())));
  }
  if (base && !comparison) return fail(comparison.error());
  return {};
}

}  // namespace

Result<int> profile_command(const Config& config, const ProfileOptions& options) {
  auto target = TRY(find_target(config, options));
  std::optional<ProfileSummary> base;
  if (options.base) base = TRY(read_base(*options.base));
  // The command is forked first, so that it keeps the caller's CPUs and limits.
  std::optional<Child> child;
  if (!options.command.empty()) {
    child = TRY(Child::start(options.command));
    target.processes = {.pids = std::vector{child->pid()}, .with_children = true};
  }
  TRY(stay_off(config.collection.excluded_cpus));
  auto recorder = TRY(Recorder::open(plan_and_probe_events(config.events, config.paths), target,
                                     options.rate, config.paths));
  if (base) TRY(check_base(*base, recorder.events()));
  std::optional<ReportFile> file;
  if (options.output) file = TRY(ReportFile::prepare(*options.output));
  for (const Error& problem : recorder.event_problems()) log(LogLevel::warn, problem.text());

  recorder.start();
  if (const auto released = child ? child->release() : Result<>(); !released) {
    log(LogLevel::error, released.error().text());
    return Child::status_for(released.error());
  }
  auto done = sample_target(recorder, options, child ? &*child : nullptr);
  // A second Ctrl-C ends this process while it reads the symbols and writes the report.
  unblock_stop_signals();
  if (done) done = write_report(std::move(recorder), options, base, file);
  if (!child) return done.map([] { return 0; });

  // From here on, these signals are forwarded to the command again.
  block_signals({SIGINT, SIGTERM});
  if (!done) log(LogLevel::error, done.error().text());
  const int status = Child::pass_on(child->wait());
  return status == 0 && !done ? kFailure : status;
}

}  // namespace llc
