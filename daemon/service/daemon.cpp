#include "service/daemon.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/eventfd.h>
#include <systemd/sd-daemon.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "base/kernel_version.h"
#include "base/text.h"
#include "config/warnings.h"
#include "explain/explainer.h"
#include "helper/helper.h"
#include "helper/privileges.h"
#include "perf/excluded_cpus.h"
#include "perf/host_plan.h"
#include "runtime/output.h"
#include "runtime/stop.h"
#include "service/allocator.h"
#include "service/forced_exit.h"
#include "service/journal.h"
#include "service/monitor.h"
#include "state/keeper.h"
#include "web/web_server.h"

namespace llc {
namespace {

constexpr Duration kRetryInterval = std::chrono::seconds(10);
constexpr Duration kWebConfigInterval = std::chrono::seconds(2);

Privileges needed_privileges(const Config& config, Mode mode) {
  Privileges needed;
  // Older kernels refuse every bpf() call without CAP_BPF, even on a map that is already open.
  if (mode != Mode::sample && !kernel_is_at_least(5, 19)) {
    needed.capabilities.push_back(CAP_BPF);
  }
  for (const ListenAddress& address : config.web.listen_addresses) {
    if (address.port > 0 && address.port < 1024)
      needed.capabilities.push_back(CAP_NET_BIND_SERVICE);
  }
  return needed;
}

// The systemd unit waits for a line in this file. It is opened while the daemon has its privileges.
Result<Fd> open_reload_outcome() {
  const char* path = std::getenv("LLC_RELOAD_OUTCOME");
  if (path == nullptr) return Fd();
  Fd file(open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (!file) return fail_errno("cannot open " + printable(path));
  return file;
}

Result<Config> load_again(const Flags& flags) {
  std::error_code ignored;
  if (flags.config_file && std::filesystem::is_fifo(*flags.config_file, ignored)) {
    return fail(printable(*flags.config_file) + " is a pipe, which cannot be read again",
                "Restart the daemon");
  }
  auto config = load_config(flags);
  if (config || config.error().code != EACCES) return config;
  return fail(why_reload_cannot_read(flags.config_file).value_or(config.error()));
}

// Baselines hold only for the CPU on which they were learnt.
std::string describe_cpu(const Snapshot& status) {
  const std::vector<LastLevelCache>& caches = status.topology.caches;
  const std::uint64_t bytes = caches.empty() ? 0 : caches.front().size_bytes.value_or(0);
  return fmt::format("{}, with caches of {} KiB", status.cpu_model, bytes >> 10);
}

class Daemon {
 public:
  Daemon(Config config, Flags flags, const Plan& plan, const std::shared_ptr<Helper>& helper)
      : config_(std::move(config)),
        flags_(std::move(flags)),
        helper_(helper),
        monitor_(config_, plan, std::bind_front(&Helper::open, helper),
                 std::bind_front(&Helper::assign, helper), loop_,
                 std::bind_front(&Helper::name_container, helper),
                 std::bind_front(&Helper::list_logs, helper)),
        access_(*new Access(config_.web.config_file,
                            std::bind_front(&Helper::read_web_file, helper))) {}

  Result<> run() {
    if (const auto fault = monitor_.passing_fault()) return fail(*fault);
    loop_.watch_signals({SIGHUP, SIGCHLD}, [this](int signal) { on_signal(signal); });
    open_state_folder();
    reload_outcome_ = TRY(open_reload_outcome());
    TRY(keep_only(needed_privileges(config_, monitor_.mode())));
    restore_state();
    limit_retained_memory(loop_);
    loop_.stop_on_signal();
    TRY(force_exit_if_stuck([helper = helper_->pid()] { kill(helper, SIGCONT); }));
    monitor_.advance_resctrl();
    // These are never destroyed, because the server's threads use them until the process ends.
    static const int kWanted = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (kWanted < 0) return fail_errno("cannot make an eventfd");
    static Explainer& explainer =
        *new Explainer(config_.paths, std::bind_front(&Helper::name_container, helper_),
                       std::bind_front(&Helper::list_logs, helper_));
    static Site& site = *new Site(
        config_.web.telemetry_path, monitor_.snapshot(), [] { eventfd_write(kWanted, 1); },
        std::bind_front(&Explainer::respond, &explainer));
    loop_.watch(kWanted, [this] {
      if (site.needs_snapshot()) publish(site);
    });
    TRY(listen(site));
    warn_of_settings();
    helper_->limit_waits();
    schedule_ticks(site);
    loop_.every(kRetryInterval, [this] {
      // Loading the BPF programs takes privileges that this process has given up.
      if (monitor_.counters_open_now())
        end({"the counters can be opened now, but only a new process can use them",
             "Start the daemon again, as its systemd unit or DaemonSet does by itself"});
    });
    loop_.feed_watchdog();
    sd_notify(0, "READY=1");
    const Result<> ran = loop_.run();
    sd_notify(0, "STOPPING=1");
    if (state_) {
      allow_a_slow_exit();
      state_->finish(monitor_.state());
    }
    return ran ? outcome_ : ran;
  }

 private:
  // A daemon that measures nothing leaves the file as it is, for a later one.
  void open_state_folder() {
    if (flags_.state_folder.empty() || !monitor_.has_started()) return;
    const Snapshot status = monitor_.status();
    state_.emplace(StateFolder::open(flags_.state_folder, kNobody), describe_cpu(status),
                   status.events[kReferences].spec + " and " + status.events[kMisses].spec,
                   Clock::now());
  }

  void restore_state() {
    const UnixSeconds now = unix_time();
    if (auto saved = state_ ? state_->load(now) : std::nullopt) {
      monitor_.restore(std::move(saved->detector), std::max(now - saved->time, 0.0));
    }
  }

  void follow_incidents() {
    const Time now = Clock::now();
    for (const Incident& incident : monitor_.take_news()) {
      journal_.report(incident, now);
      if (state_) state_->note_news();
    }
    if (state_ && state_->is_due(now, monitor_.has_open_incident())) {
      state_->start_saving(monitor_.state(), now);
    }
  }

  Result<> listen(Site& site) {
    TRY(access_.refresh());
    auto server = TRY(WebServer::start(config_.web.listen_addresses, site, access_));
    server.abandon();
    const char* scheme = access_.rules()->tls ? "https" : "http";
    for (const ListenAddress& address : server.addresses()) {
      log(LogLevel::info, fmt::format("listening on {}://{}", scheme, address.text()));
    }
    if (!config_.web.config_file.empty()) {
      loop_.every(kWebConfigInterval, [this] { refresh_access(); });
    }
    return {};
  }

  // Returns false if the helper was late. The files may well be good then.
  bool refresh_access() {
    const auto changed = access_.refresh();
    if (!changed && changed.error().code == EAGAIN) return false;
    helper_->forget_late_web_files();
    web_config_error_.reset();
    if (!changed) {
      web_config_error_ =
          Error{"the old web configuration stays in force: " + changed.error().message,
                changed.error().remedy};
    } else if (*changed) {
      log(LogLevel::info, "applied the changed web configuration or certificates");
    }
    return true;
  }

  // An interval longer than kMaxTick is divided into equal ticks. The first tick begins one, so
  // that the daemon is ready soon.
  void schedule_ticks(Site& site) {
    const Duration interval = config_.model.interval;
    const auto ticks_per_interval = (interval + kMaxTick - Duration(1)) / kMaxTick;
    loop_.every(interval / ticks_per_interval, [this, &site, ticks_per_interval] {
      monitor_.tick();
      follow_incidents();
      if (ticks_ % ticks_per_interval == 0) {
        begin_interval(site);
        // A later snapshot would mix this tick's resctrl and uncore figures with a newer tick's.
        if (ticks_per_interval > 1 || site.needs_snapshot()) publish(site);
      }
      ++ticks_;
      const bool next_begins_one = ticks_ % ticks_per_interval == 0;
      if (ticks_per_interval > 1 && next_begins_one) monitor_.advance_resctrl();
    });
  }

  void begin_interval(Site& site) {
    monitor_.read_uncore();
    monitor_.advance_resctrl();
    Snapshot status = with_own_problems(monitor_.status());
    journal_.report(status);  // A reload's outcome has been logged already.
    site.begin_interval(with_reload_outcome(std::move(status)));
  }

  void publish(Site& site) const {
    site.publish(with_reload_outcome(with_own_problems(monitor_.snapshot())));
  }

  Snapshot with_own_problems(Snapshot snapshot) const {
    const auto web = access_.rules();
    if (state_ && state_->problem()) snapshot.problems.push_back(*state_->problem());
    for (const auto& problem :
         {web_config_error_, web->why_nobody_is_served(), helper_->problem()}) {
      if (problem) snapshot.problems.push_back(*problem);
    }
    std::ranges::copy(web->config.warnings, std::back_inserter(snapshot.problems));
    if (web->tls) snapshot.certificate_expiry = web->tls->expiry();
    return snapshot;
  }

  Snapshot with_reload_outcome(Snapshot snapshot) const {
    if (reload_error_) snapshot.problems.push_back(*reload_error_);
    if (pending_restart_) snapshot.problems.push_back(*pending_restart_);
    snapshot.restart_pending = pending_restart_ || access_.needs_restart();
    snapshot.reload_succeeded = !reload_error_ && !web_config_error_;
    return snapshot;
  }

  void on_signal(int signal) {
    if (signal == SIGHUP) return reload();
    if (helper_->has_exited()) end({"the helper has died, and CPUs cannot be attached without it"});
  }

  void end(const Error& reason) {
    outcome_ = fail(reason);
    loop_.stop();
  }

  void warn_of_settings() {
    if (const auto unreadable = why_reload_cannot_read(flags_.config_file)) {
      log(LogLevel::warn, unreadable->text());
    }
    for (const Error& hint : alerting_warnings(config_)) log(LogLevel::warn, hint.text());
    for (const Error& hint : monitor_.idle_filters()) log(LogLevel::warn, hint.text());
  }

  void reload() {
    reload_config();
    helper_->forget_late_web_files();
    const bool has_read = refresh_access();
    if (!has_read) log(LogLevel::warn, "the web configuration must wait for the helper process");
    const bool has_applied = has_read && !reload_error_ && !pending_restart_ &&
                             !web_config_error_ && !access_.rules()->why_nobody_is_served();
    if (reload_outcome_) {
      std::ignore = write_text(has_applied ? "applied\n" : "failed\n", reload_outcome_.get());
    }
  }

  void reload_config() {
    const auto planned = load_again(flags_).and_then(std::bind_front(plan_reload, config_));
    if (!planned) {
      const std::string& remedy = planned.error().remedy;
      reload_error_ =
          Error{"the reload failed, and the old settings stay: " + planned.error().message,
                remedy.empty() ? "Correct the file, then reload again" : remedy};
      log(LogLevel::error, reload_error_->text());
      return;
    }
    const Reload& plan = *planned;
    reload_error_.reset();
    config_ = plan.config;
    set_log_level(config_.log_level);
    monitor_.reconfigure(config_);
    log(LogLevel::info, "reloaded the configuration");
    warn_of_settings();
    pending_restart_ = plan.pending_restart();
    if (pending_restart_) log(LogLevel::warn, pending_restart_->text());
  }

  Config config_;
  Flags flags_;
  std::shared_ptr<Helper> helper_;  // The web server's threads keep it beyond the daemon's end.
  EventLoop loop_;
  Monitor monitor_;
  Access& access_;  // It is never destroyed, because the server's threads use it to the end.
  Journal journal_;
  std::optional<StateKeeper> state_;
  std::int64_t ticks_ = 0;
  std::optional<Error> reload_error_;
  std::optional<Error> pending_restart_;
  Fd reload_outcome_;
  std::optional<Error> web_config_error_;
  Result<> outcome_;
};

}  // namespace

Result<> run_daemon(const Config& config, const Flags& flags) {
  // A signal that arrives during start-up waits for the loop, and does not kill the process.
  block_signals({SIGTERM, SIGINT, SIGHUP, SIGCHLD});

  const Plan plan =
      without_uncore_on(plan_for_host(config.events, config.collection.mode, config.paths),
                        config.collection.excluded_cpus);
  const std::size_t slots = config.resctrl.enabled ? config.resctrl.manage_groups : 0;
  const HelperDuties duties{encodings_of(plan), config.paths, slots, config.cgroups.container_names,
                            config.web.config_file};
  const std::shared_ptr<Helper> helper = TRY(Helper::start(duties));
  const Result<> outcome = Daemon(config, flags, plan, helper).run();
  helper->stop();
  return outcome;
}

}  // namespace llc
