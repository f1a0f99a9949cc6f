#include <fmt/core.h>

#include "cli/check/calibrate.h"
#include "cli/check/findings.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "export/json.h"
#include "service/monitor.h"

namespace llc {
namespace {

constexpr Duration kTrialTick = std::chrono::milliseconds(150);

// The daemon's own measuring, for long enough that a throttled first period is put right.
Snapshot trial_run(const Config& config) {
  EventLoop loop;
  Monitor monitor(config, plan_events(config.events, config.paths), open_on_cpu, {}, loop);
  for (int tick = 0; tick < 3; ++tick) {
    loop.run_until(Clock::now() + kTrialTick);
    monitor.tick();
  }
  return monitor.snapshot();
}

bool add_calibration(const Config& config, std::vector<Finding>& findings, Json& json) {
  const auto chases = run_chases(config);
  if (!chases) {
    findings.push_back({"calibration", "fail", chases.error().message, chases.error().remedy});
    return false;
  }
  const Verdict verdict = judge(*chases);
  json = {{"verdict", verdict.name}};
  for (const auto& [bytes, per_load] : *chases) {
    findings.push_back({"chase", "ok",
                        fmt::format("{} KiB: {:.2f} references and {:.2f} misses per load",
                                    bytes >> 10, per_load.references, per_load.misses)});
    json["chases"].push_back({{"bytes", bytes},
                              {"references_per_load", per_load.references},
                              {"misses_per_load", per_load.misses}});
  }
  const bool passed = verdict.is_last_level();
  findings.push_back(
      {"calibration", passed ? "ok" : "fail", std::string(verdict.meaning),
       passed ? "" : "Try again on a quiet host, or name other events; see docs/hardware.md"});
  return passed;
}

std::string findings_text(const std::vector<Finding>& findings) {
  std::string text;
  std::string last_remedy;
  for (const auto& [name, status, detail, remedy] : findings) {
    text += fmt::format("{:<5} {:<19} {}\n", status, name, detail);
    if (remedy != std::exchange(last_remedy, remedy) && !remedy.empty()) {
      text += fmt::format("{:25} {}\n", "", remedy);
    }
  }
  return text;
}

}  // namespace

Result<int> check_command(const Config& config, const CheckOptions& options) {
  const Snapshot trial = trial_run(config);
  std::vector<Finding> findings = examine(config, trial);
  bool passed = !trial.not_ready;
  Json json{{"ready", passed}, {"level", nullptr}, {"calibration", nullptr}};
  if (passed) {
    json["level"] = level_name(pair_level(trial.events[kReferences], trial.events[kMisses]));
  }
  // Counters that open and stay at zero are worth calibrating too.
  if (options.calibrate && !trial.events.empty()) {
    passed &= add_calibration(config, findings, json["calibration"]);
  }
  for (const auto& [name, status, detail, remedy] : findings) {
    json["checks"].push_back(
        {{"name", name}, {"status", status}, {"detail", detail}, {"remedy", remedy}});
  }
  return write_text(options.json ? json_line(json) : findings_text(findings)).map([&] {
    return passed ? 0 : kFailure;
  });
}

}  // namespace llc
