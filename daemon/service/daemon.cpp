#include "service/daemon.h"

#include <fmt/format.h>
#include <malloc.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include <csignal>

#include "export/web_server.h"
#include "helper/helper.h"
#include "helper/privileges.h"
#include "service/journal.h"
#include "service/monitor.h"

namespace llc {
namespace {

constexpr Duration kBetweenTrims = std::chrono::seconds(30);

Privileges least_privileges(const Config& config) {
  Privileges least;
  // Older kernels refuse every bpf() call without it, even on a map that is already open.
  if (config.mode == Mode::count && !kernel_is_at_least(5, 19)) {
    least.capabilities.push_back(CAP_BPF);
  }
  const std::uint16_t port = config.web.listen_address.port;
  if (port > 0 && port < 1024) least.capabilities.push_back(CAP_NET_BIND_SERVICE);
  // Newer kubelets let only its group list the folder that names the pods.
  struct stat pod_logs{};
  if (stat(config.paths.podlogs.c_str(), &pod_logs) == 0 && (pod_logs.st_mode & S_IROTH) == 0) {
    least.group = pod_logs.st_gid;
  }
  return least;
}

class Daemon {
 public:
  Daemon(Config config, Flags flags, const Plan& plan, Helper& helper)
      : config_(std::move(config)),
        flags_(std::move(flags)),
        helper_(helper),
        monitor_(config_, plan, std::bind_front(&Helper::open, &helper),
                 std::bind_front(&Helper::assign, &helper), loop_) {}

  Result<> run() {
    loop_.watch_signals({SIGTERM, SIGINT, SIGHUP, SIGCHLD},
                        [this](int signal) { on_signal(signal); });
    if (auto dropped = keep_only(least_privileges(config_)); !dropped) return dropped;
    // The server's threads use it until the process ends.
    static Site& site = *new Site(config_.web.telemetry_path, monitor_.snapshot());
    auto server = WebServer::start(config_.web.listen_address, site);
    if (!server) return fail(server.error());
    server->abandon();
    log(LogLevel::info, "listening on http://" + server->address().text());
    sd_notify(0, "READY=1");
    collect(site);
    sd_notify(0, "STOPPING=1");
    return outcome_;
  }

 private:
  void collect(Site& site) {
    const Duration interval = config_.model.interval;
    const auto ticks_per_interval = (interval + kMaxTick - Duration(1)) / kMaxTick;
    const Duration step = interval / ticks_per_interval;
    Time next = Clock::now() + step;
    Time trimmed = next;
    for (long tick = 0; loop_.run_until(next); ++tick) {
      monitor_.tick();
      if (tick % ticks_per_interval == 0) publish(site);
      sd_notify(0, "WATCHDOG=1");
      const Time now = Clock::now();
      next = next + step > now ? next + step : now + step;
      if (now - trimmed < kBetweenTrims) continue;
      trimmed = now;
      malloc_trim(0);  // or a storm's peak would stay resident
    }
  }

  void publish(Site& site) {
    Snapshot snapshot = monitor_.snapshot();
    journal_.report(snapshot);
    snapshot.reload_succeeded = !reload_error_;
    if (reload_error_) snapshot.problems.push_back(*reload_error_);
    site.publish(std::move(snapshot));
  }

  void on_signal(int signal) {
    if (signal == SIGHUP) return reload();
    if (signal == SIGCHLD) {
      if (!helper_.gone()) return;
      outcome_ = fail("the helper has died, and CPUs cannot be attached without it");
    }
    loop_.stop();
  }

  void reload() {
    const auto wanted = load_config(flags_);
    if (!wanted) {
      reload_error_ =
          Error{"the reload failed, and the old settings stay: " + wanted.error().message,
                "Mend the file, and reload again"};
      log(LogLevel::error, reload_error_->text());
      return;
    }
    const Reload plan = plan_reload(config_, *wanted);
    reload_error_.reset();
    config_ = plan.config;
    set_log_level(config_.log_level);
    monitor_.reconfigure(config_);
    log(LogLevel::info, "reloaded the configuration");
    if (plan.need_restart.empty()) return;
    log(LogLevel::warn, fmt::format("a restart is needed for the change to {}",
                                    fmt::join(plan.need_restart, ", ")));
  }

  Config config_;
  Flags flags_;
  Helper& helper_;
  EventLoop loop_;
  Monitor monitor_;
  Journal journal_;
  std::optional<Error> reload_error_;
  Result<> outcome_;
};

}  // namespace

Result<> run_daemon(const Config& config, const Flags& flags) {
  // Held until the loop runs, so that an early one is not fatal.
  block_signals({SIGTERM, SIGINT, SIGHUP, SIGCHLD});
  std::signal(SIGPIPE, SIG_IGN);
  mallopt(M_ARENA_MAX, 1);  // each of the server's threads would keep a page's worth of its own

  const Plan plan = plan_events(config.events, config.paths);
  const std::size_t slots = config.resctrl.enabled ? config.resctrl.manage_groups : 0;
  return Helper::start({encodings_of(plan), config.paths.resctrl, slots})
      .and_then([&](const auto& helper) { return Daemon(config, flags, plan, *helper).run(); });
}

}  // namespace llc
