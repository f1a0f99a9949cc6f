#include "command_line.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <sstream>

#include "base/text.h"
#include "check/command.h"
#include "check/configuration.h"
#include "config/values.h"
#include "explanation/command.h"
#include "perf/excluded_cpus.h"
#include "profile/command.h"
#include "record/command.h"
#include "replay/command.h"
#include "run/command.h"
#include "runtime/exit_status.h"
#include "runtime/output.h"
#include "runtime/stop.h"
#include "service/daemon.h"
#include "stat/command.h"
#include "top/command.h"

namespace llc {
namespace {

using namespace std::chrono_literals;

struct Arguments {
  std::span<char*> words;
  Flags flags;
  bool check_config = false;
  CheckOptions check;
  StatOptions stat;
  TopOptions top;
  ExplainOptions explain;
  RunOptions run;
  ProfileOptions profile;
  RecordOptions record;
  ReplayOptions replay;
};

template <typename T, typename Parse>
CLI::Option* add_parsed(CLI::App& app, const std::string& name, const char* type, T& field,
                        Parse parse, const std::string& help) {
  const auto set = [&field, parse, name](const std::string& text) {
    const auto value = parse(text);
    if (!value) throw CLI::ValidationError(name, value.error().text());
    field = *value;
  };
  return app.add_option_function<std::string>(name, set, help)->type_name(type);
}

void add_text(CLI::App& app, const char* name, const char* type, auto& field, const char* help) {
  const auto as_typed = [](const std::string& text) { return Result<std::string>(text); };
  add_parsed(app, name, type, field, as_typed, help);
}

void add_measuring_flags(CLI::App& app, Flags& flags) {
  add_text(app, "--config.file", "FILE", flags.config_file,
           "The configuration file; flags override it. check, stat and profile read the service's "
           "by default");
  add_text(app, "--mode", "MODE", flags.mode, "auto, sample or count; auto by default");
  add_text(app, "--events.references", "EVENT", flags.references,
           "auto, generic or a perf-style event");
  add_text(app, "--events.misses", "EVENT", flags.misses, "auto, generic or a perf-style event");
  add_text(app, "--log.level", "LEVEL", flags.log_level, "debug, info, warn or error");
  Paths& paths = flags.paths;
  for (const auto& [name, path] : {std::pair("--path.procfs", &paths.procfs),
                                   {"--path.sysfs", &paths.sysfs},
                                   {"--path.cgroupfs", &paths.cgroupfs},
                                   {"--path.resctrl", &paths.resctrl},
                                   {"--path.podlogs", &paths.podlogs},
                                   {"--path.containerlogs", &paths.containerlogs},
                                   {"--path.docker", &paths.docker},
                                   {"--path.podman", &paths.podman}}) {
    add_text(app, name, "FOLDER", *path, ("Default: " + *path).c_str());
  }
}

Result<double> parse_seconds(const std::string& text) {
  return parse_duration_within(text + "s", 1ms, 24h * 365)
      .map(to_seconds)
      .map_error([&](const Error&) {
        return Error{"expected seconds, from 0.001 to a year, not \"" + printable(text) + "\""};
      });
}

// As for perf, a bare number is in milliseconds.
Result<Duration> parse_milliseconds(const std::string& text) {
  return parse_duration_within(parse_integer<unsigned>(text) ? text + "ms" : text, 10ms, 24h);
}

void add_pids(CLI::App& app, std::vector<int>& pids) {
  app.add_option("-p,--pid", pids, "Only these processes")
      ->take_all()
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("PID,PID");
}

// As with perf, a command begins after `--` or at the first word that is no flag.
void add_user_command(CLI::App& app) {
  app.positionals_at_end();
  app.add_option("command", "The command to run, and its arguments")
      ->expected(1, -1)
      ->allow_extra_args()
      ->take_all()
      ->type_name("");
}

// CLI11 would split a word such as [a,b], so only the number of the words is taken from it.
std::vector<std::string> user_command(const CLI::App& app, std::span<char*> words) {
  const auto last = words.last(std::ranges::count(app.parse_order(), app.get_option("command")));
  if (last.empty() && (app.get_name() == "run" || words.back() == std::string_view("--"))) {
    throw CLI::ValidationError(app.get_name(), "expected a command");
  }
  return {last.begin(), last.end()};
}

void add_stat(CLI::App& app, Arguments& arguments) {
  StatOptions& stat = arguments.stat;
  add_parsed(app, "duration", "SECONDS", stat.seconds, parse_seconds,
             "How long to measure; 10 by default");
  add_parsed(
      app, "-c,--sample_period", "EVENTS", stat.period,
      [](const std::string& text) { return parse_count(text, 1, kMaxPeriod); },
      "Sample once in this many events, instead of counting exactly");
  app.add_flag("-t,--tid", stat.threads, "Print a row for each thread");
  app.add_flag_callback(
      "-v,--verbose", [&] { arguments.flags.log_level = "debug"; }, "Log in detail");
  add_parsed(
      app, "--by", "WHAT", stat.by,
      [](const std::string& text) {
        return parse_word<StatBy>(text, {"process", "cgroup", "cpu"});
      },
      "Print a row for each process, cgroup or cpu");
  add_pids(app, stat.pids);
  add_parsed(app, "-I,--interval-print", "MILLISECONDS", stat.interval, parse_milliseconds,
             "Print a table this often, and by default go on until Ctrl-C");
  add_text(app, "--cgroup", "NAME", stat.cgroup,
           "Only this workload or cgroup path, and the cgroups below it");
  app.add_flag("--json", stat.json, "Print JSON");
  add_measuring_flags(app, arguments.flags);
  app.callback([&] {
    if (stat.threads && (stat.by == StatBy::cgroup || stat.by == StatBy::cpu)) {
      throw CLI::ValidationError("--tid", "cannot be combined with --by cgroup or --by cpu");
    }
  });
}

auto duration_from(Duration min, Duration max) {
  return [=](const std::string& text) { return parse_duration_within(text, min, max); };
}

Result<CpuList> parse_some_cpus(const std::string& text) {
  auto cpus = parse_cpu_list(text);
  if (cpus && cpus->empty()) return fail("expected at least one CPU");
  return cpus;
}

void add_profile(CLI::App& app, Arguments& arguments) {
  ProfileOptions& profile = arguments.profile;
  const auto count_from = [](std::uint64_t min, std::uint64_t max) {
    return [=](const std::string& text) {
      return parse_count(text, min, max).map([](auto count) {
        return static_cast<std::uint32_t>(count);
      });
    };
  };
  add_pids(app, profile.pids);
  add_text(app, "--cgroup", "NAME", profile.cgroup,
           "Only this workload, by the name in an alert or by its cgroup's path");
  add_parsed(app, "--duration", "DURATION", profile.duration, duration_from(1ms, 24h * 365),
             "How long to sample; 10s by default, or as long as the command runs");
  add_parsed(
      app, "--format", "FORMAT", profile.format,
      [](const std::string& text) {
        return parse_word<ProfileFormat>(text, {"table", "folded", "pprof", "svg"});
      },
      "table, folded, pprof, or svg for a flame graph");
  add_text(app, "--base", "FILE", profile.base, "Show what has changed since this pprof file");
  add_text(app, "--output", "FILE", profile.output, "Write here, and not to standard output");
  const CLI::Option* by = add_parsed(
      app, "--by", "WHAT", profile.by,
      [](const std::string& text) {
        return parse_word<ProfileBy>(text, {"function", "line", "file"});
      },
      "Print a row for each function, source line, or file (a program or library)");
  const CLI::Option* rows = add_parsed(app, "--rows", "COUNT", profile.rows, count_from(0, 1 << 30),
                                       "The most rows to print; 30 by default, and 0 for all");
  CLI::Option* rate = add_parsed(app, "--rate", "HZ", profile.rate.rate, count_from(10, 10'000),
                                 "Samples a second, per event and CPU; 1000 by default");
  add_parsed(app, "--period", "EVENTS", profile.rate.period, count_from(1, kMaxPeriod),
             "Sample once in this many events, instead of at a rate")
      ->excludes(rate);
  add_measuring_flags(app, arguments.flags);
  app.footer(
      "Without --pid, --cgroup or a command, it samples the whole host. A command comes last:\n"
      "llc-exporter profile [OPTIONS] -- COMMAND [ARGUMENT...]");
  add_user_command(app);
  app.callback([&, by, rows] {
    profile.command = user_command(app, arguments.words);
    if (!profile.pids.empty() + profile.cgroup.has_value() + !profile.command.empty() > 1) {
      throw CLI::ValidationError("profile", "give only one of --pid, --cgroup and a command");
    }
    if (profile.format != ProfileFormat::table && by->count() + rows->count() > 0) {
      throw CLI::ValidationError("profile", "--by and --rows apply only to --format table");
    }
    if (profile.base && (profile.format != ProfileFormat::table || profile.by == ProfileBy::line)) {
      throw CLI::ValidationError("--base", "it makes a table by function or by file");
    }
    std::error_code absent;
    if (profile.base && profile.output &&
        std::filesystem::equivalent(*profile.base, *profile.output, absent)) {
      throw CLI::ValidationError("--output", "it would overwrite the file of --base");
    }
    if (profile.format == ProfileFormat::pprof && !profile.output && isatty(STDOUT_FILENO) != 0) {
      throw CLI::ValidationError("profile", "pprof is a binary format, so give --output FILE");
    }
  });
}

void add_client_flags(CLI::App& app, ClientOptions& client) {
  add_parsed(app, "--url", "URL", client.url, parse_daemon_url, "Default: " + DaemonUrl{}.text());
  add_text(app, "--user", "NAME", client.user, "Log in as this user, and ask for the password");
  add_text(app, "--password-file", "FILE", client.password_file, "Read the password from here");
  add_text(app, "--tls.ca-file", "FILE", client.tls.ca_file, "Trust this CA, and not the system's");
  add_text(app, "--tls.cert-file", "FILE", client.tls.cert_file, "A client certificate");
  add_text(app, "--tls.key-file", "FILE", client.tls.key_file, "The client certificate's key");
  add_text(app, "--tls.server-name", "NAME", client.tls.server_name,
           "The name in the daemon's certificate, if it is not the URL's");
  app.add_flag("--tls.insecure-skip-verify", client.tls.insecure_skip_verify,
               "Accept any certificate from the daemon");
  app.get_option("--password-file")->needs("--user");
  app.get_option("--tls.key-file")->needs("--tls.cert-file");
  app.callback([&client, name = app.get_name()] {
    if (!client.url.https && client.tls != ClientTls{}) {
      throw CLI::ValidationError(name, "the --tls flags need a --url that starts with https://");
    }
  });
}

void add_top(CLI::App& app, TopOptions& top) {
  add_parsed(app, "--window", "DURATION", top.window, parse_duration,
             "One of the daemon's windows; the shortest by default");
  app.add_flag("--once", top.once, "Print a plain table, and exit");
  add_client_flags(app, top.client);
}

void add_explain(CLI::App& app, ExplainOptions& explain) {
  add_text(app, "workload", "WORKLOAD", explain.workload,
           "Its name or its cgroup's path; without one, the recent incidents are listed");
  app.add_flag("--json", explain.json, "Print JSON");
  add_client_flags(app, explain.client);
}

void add_record(CLI::App& app, Arguments& arguments) {
  RecordOptions& record = arguments.record;
  add_parsed(
      app, "--by", "WHAT", record.by,
      [](const std::string& text) { return parse_word<RecordBy>(text, {"cpu", "cgroup"}); },
      "Write a row for each cpu, which is the default, or for each cgroup, as replay needs");
  add_parsed(app, "--cpus", "LIST", record.cpus, parse_some_cpus,
             "The CPUs to record, such as 0-3,8; all by default");
  const CLI::Option* interval =
      add_parsed(app, "--interval", "DURATION", record.interval, duration_from(10us, 1h),
                 "The time between rows, from 10us to 1h; 100ms by default, or 1s by cgroup");
  add_parsed(app, "--duration", "DURATION", record.duration, duration_from(10us, 24h * 365),
             "How long to record; until Ctrl-C by default");
  add_parsed(
      app, "--format", "FORMAT", record.format,
      [](const std::string& text) { return parse_word<RecordFormat>(text, {"csv", "jsonl"}); },
      "csv or jsonl");
  add_text(app, "--resctrl-group", "GROUP", record.resctrl_group,
           "Add the occupancy and traffic of this group, and not of each CPU's own");
  add_measuring_flags(app, arguments.flags);
  app.callback([&record, interval] {
    if (record.by != RecordBy::cgroup) return;
    if (interval->count() == 0) record.interval = 1s;
    const auto refuse_if = [](bool refused, const char* flag, const char* why) {
      if (refused) throw CLI::ValidationError(flag, std::string("with --by cgroup, ") + why);
    };
    refuse_if(record.cpus.has_value(), "--cpus", "only cpus.exclude can leave out CPUs");
    refuse_if(record.resctrl_group.has_value(), "--resctrl-group", "resctrl is not recorded");
    refuse_if(record.format != RecordFormat::csv, "--format", "the format is always csv");
    refuse_if(record.interval < 100ms, "--interval", "expected at least 100ms");
    refuse_if(record.duration && *record.duration < 100ms, "--duration", "expected at least 100ms");
  });
}

void add_replay(CLI::App& app, Arguments& arguments) {
  ReplayOptions& replay = arguments.replay;
  app.add_option("file", replay.file,
                 "What record --by cgroup or perf stat -I wrote; - is standard input")
      ->type_name("FILE")
      ->required();
  app.add_flag("--json", replay.json, "Print JSON");
  add_text(app, "--config.file", "FILE", arguments.flags.config_file,
           "Judge with the incidents and cgroups sections of this configuration");
  add_text(app, "--events.references", "EVENT", replay.references,
           "The name of the references in perf's output, if it is not a usual one");
  add_text(app, "--events.misses", "EVENT", replay.misses, "The same for the misses");
  add_text(app, "--log.level", "LEVEL", arguments.flags.log_level, "debug, info, warn or error");
}

void add_commands(CLI::App& app, Arguments& arguments) {
  Flags& flags = arguments.flags;
  app.add_option("--web.listen-address", flags.listen_addresses,
                 "Default: 127.0.0.1:10047. Repeat it to serve several addresses")
      ->take_all()
      ->allow_extra_args(false)
      ->type_name("HOST:PORT");
  add_text(app, "--web.config.file", "FILE", flags.web_config_file,
           "TLS and passwords, in the format of Prometheus's exporter-toolkit");
  add_text(app, "--web.telemetry-path", "PATH", flags.telemetry_path, "Default: /metrics");
  add_text(app, "--path.state", "FOLDER", flags.state_folder,
           "Where baselines and incidents outlive a restart; without it, nothing is stored");
  app.add_flag("--config.check", arguments.check_config, "Check the configuration, and exit");
  add_measuring_flags(app, flags);
  app.require_subcommand(0, 1);

  CLI::App& check = *app.add_subcommand(
      "check", "Show what this host can measure, and how to fix what it cannot");
  check.add_flag("--calibrate", arguments.check.calibrate,
                 "Test whether the counters count the last-level cache");
  check.add_flag("--json", arguments.check.json, "Print JSON");
  add_measuring_flags(check, flags);

  add_stat(*app.add_subcommand(
               "stat", "Print references and misses by process and CPU, like bcc's llcstat"),
           arguments);

  add_top(*app.add_subcommand("top", "Show a live view of a running daemon"), arguments.top);

  add_explain(*app.add_subcommand("explain", "Say what is slowing a workload, and what to do"),
              arguments.explain);

  CLI::App& run = *app.add_subcommand(
      "run", "Run a command, and report its cache use and that of its children");
  run.add_flag("--json", arguments.run.json, "Print JSON");
  add_parsed(
      run, "-r,--repeat", "COUNT", arguments.run.repeats,
      [](const std::string& text) { return parse_count(text, 1, 1000); },
      "Run it this many times, and report the means and their spread");
  add_measuring_flags(run, flags);
  run.footer("The command comes last: llc-exporter run [OPTIONS] -- COMMAND [ARGUMENT...]");
  add_user_command(run);
  run.callback([&] { arguments.run.command = user_command(run, arguments.words); });

  add_profile(*app.add_subcommand("profile", "Show which functions miss the cache"), arguments);

  add_record(*app.add_subcommand("record", "Stream the counters of each CPU or each workload"),
             arguments);

  add_replay(
      *app.add_subcommand("replay", "Find the incidents in a recording, or in perf's output"),
      arguments);
}

// Whoever tracks security fixes needs the versions of the libraries that were compiled in.
std::string version_text() {
  const std::string bundled = LLC_BUNDLED;
  return "llc-exporter " LLC_VERSION + (bundled.empty() ? "" : "\nincludes " + bundled);
}

int exit_with_error(const std::string& message, int status) {
  log(LogLevel::error, message);
  return status;
}

// People type `stat ./app` out of habit from perf.
bool gives_stat_a_command(const CLI::App& app) {
  const CLI::App* stat = app.get_subcommands().empty() ? &app : app.get_subcommands().front();
  const CLI::Option* duration = stat->get_option_no_throw("duration");
  return duration != nullptr && !duration->empty() &&
         !RE2::PartialMatch(duration->results().front(), R"(^[-+.]?\d)");
}

// An unknown flag is named first, since the word after it may have been taken for something else.
std::string explain_usage_error(const CLI::App& app, const CLI::ParseError& error) {
  const char* advice = gives_stat_a_command(app)
                           ? "To measure a command, use llc-exporter run -- COMMAND"
                           : "See --help";
  for (const std::string& word : app.remaining(true)) {
    if (!word.starts_with('-') || word == "--") continue;
    const char* hint = word.starts_with("-e")
                           ? "Choose events with --events.references and --events.misses"
                           : advice;
    return "unknown flag " + printable(split(word, '=').front()) + ". " + hint;
  }
  return printable_again(error.what()) + ". " + advice;
}

// These commands use the service's events and names unless they are given another file.
void default_to_service_file(const std::string& command, Arguments& arguments) {
  Flags& flags = arguments.flags;
  if (flags.config_file || (command != "check" && command != "stat" && command != "profile"))
    return;
  flags.config_file = installed_config_file();
  if (!flags.config_file) return;
  // The service's settings must neither hide a command's warnings, nor undo `stat -c`.
  if (!flags.log_level) flags.log_level = "info";
  if (arguments.stat.period && !flags.mode) flags.mode = "sample";
}

// The user may have passed no file, and the report would look complete.
void warn_of_excluded_cpus(const Config& config, const Flags& flags) {
  const CpuList& excluded = config.collection.excluded_cpus;
  if (excluded.empty()) return;
  log(LogLevel::warn,
      fmt::format("what runs on CPU {} is left out, by cpus.exclude in {}",
                  format_cpu_list(excluded), printable(flags.config_file.value_or(""))));
}

Result<int> dispatch(const std::string& command, const Config& config, const Arguments& arguments) {
  if (arguments.check_config) return check_config_command(config, arguments.flags.config_file);
  if (command == "stat" || command == "profile") warn_of_excluded_cpus(config, arguments.flags);
  if (command == "run") return run_command(config, arguments.run);
  if (command == "profile") return profile_command(config, arguments.profile);
  if (command == "top") return top_command(arguments.top);
  if (command == "explain") return explain_command(arguments.explain);
  if (command == "replay") return replay_command(config, arguments.replay);
  TRY(stay_off(config.collection.excluded_cpus));
  if (command == "check") return check_command(config, arguments.check);
  if (command == "stat") return stat_command(config, arguments.stat);
  if (command == "record" && arguments.record.by == RecordBy::cgroup) {
    return record_cgroups_command(config, arguments.record);
  }
  if (command == "record") return record_command(config, arguments.record);
  return run_daemon(config, arguments.flags).map([] { return 0; });
}

}  // namespace

int run_command_line(int argc, char** argv) {
  ignore_broken_pipes();
  const bool as_llcstat = split(argv[0], '/').back() == "llcstat";
  Arguments arguments{.words = std::span(argv, argc)};
  CLI::App app("Last-level-cache references, misses and hit ratios by process and cgroup.",
               as_llcstat ? "llcstat" : "llc-exporter");
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  app.set_version_flag("--version", version_text());
  if (as_llcstat) {
    add_stat(app, arguments);
  } else {
    add_commands(app, arguments);
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    const auto written = ignore_closed_pipe(write_text(text.view()));
    return written ? 0 : exit_with_error(written.error().text(), kFailure);
  } catch (const CLI::ParseError& error) {
    return exit_with_error(explain_usage_error(app, error), kBadUsage);
  }

  std::string command = as_llcstat ? "stat" : "";
  for (const CLI::App* given : app.get_subcommands()) command = given->get_name();
  // After `--`, CLI11 takes a command's name but does not list the command.
  if (app.get_subcommands([](const CLI::App* one) { return one->parsed(); }).size() >
      app.get_subcommands().size()) {
    return exit_with_error("expected the command before any --. See --help", kBadUsage);
  }
  Flags& flags = arguments.flags;
  default_to_service_file(command, arguments);
  arguments.check.config_file = flags.config_file;
  const auto config = load_config(flags);
  if (!config) return exit_with_error(config.error().text(), kBadUsage);
  set_log_level(config->log_level);
  const auto status = dispatch(command, *config, arguments);
  return status ? *status : exit_with_error(status.error().text(), kFailure);
}

}  // namespace llc
