#include "check/configuration.h"

#include <sys/socket.h>

#include <algorithm>
#include <filesystem>

#include "base/fd.h"
#include "base/text.h"
#include "config/warnings.h"
#include "events/resolve.h"
#include "perf/excluded_cpus.h"
#include "runtime/exit_status.h"
#include "runtime/output.h"
#include "web/access.h"
#include "web/addresses.h"
#include "workloads/lookup.h"

namespace llc {
namespace {

bool is_this_hosts(const std::string& host) {
  const auto found = look_up({.host = host, .port = 0});
  if (!found) return false;
  const addrinfo& address = **found;
  const Fd fd(socket(address.ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  return fd && bind(fd.get(), address.ai_addr, address.ai_addrlen) == 0;
}

// The hosts are numeric, or empty for every address of both families.
bool overlap(const std::string& one, const std::string& another) {
  const auto covers = [](const std::string& wide, const std::string& host) {
    const bool is_ipv6 = host.find(':') != std::string::npos;
    return wide.empty() || wide == host || wide == (is_ipv6 ? "::" : "0.0.0.0");
  };
  return covers(one, another) || covers(another, one);
}

void warn_of_unknown_events(const Config& config, std::vector<Error>& warnings) {
  std::vector specs{config.events.references, config.events.misses};
  for (const auto& [name, spec] : config.events.extra) specs.push_back(spec);
  const Host host = read_host(config.paths);
  for (const std::string& text : specs) {
    const auto spec = parse_spec(text);  // It fails for auto and generic.
    if (!spec || is_uncore(*spec, host)) continue;
    if (const auto event = resolve_event("", text, host); !event) warnings.push_back(event.error());
  }
}

void warn_of_hidden_files(const std::string& web_file, const WebConfig& web,
                          std::vector<Error>& warnings) {
  std::vector paths{web_file};
  for (const Pem& pem : web.tls.pems) paths.push_back(pem.path);
  for (const std::string& path : paths) {
    std::error_code ignored;
    const std::string real = std::filesystem::canonical(path, ignored);
    for (const char* folder : {"/home/", "/root/", "/run/user/", "/tmp/", "/var/tmp/"}) {
      if (!path.starts_with(folder) && !real.starts_with(folder)) continue;
      warnings.push_back({"the packaged service cannot see " + printable(path),
                          "Move it below /etc/llc-exporter"});
    }
  }
}

}  // namespace

std::optional<std::string> installed_config_file() {
  std::error_code error;
  const auto prefix =
      std::filesystem::read_symlink("/proc/self/exe", error).parent_path().parent_path();
  const auto file = (prefix == "/usr" ? "/" : prefix) / "etc/llc-exporter/config.yaml";
  return !error && std::filesystem::exists(file, error) ? std::optional(file.string())
                                                        : std::nullopt;
}

// The ports are not tried, because the daemon may be running.
std::optional<Error> why_cannot_listen(const std::vector<ListenAddress>& addresses) {
  std::vector<ListenAddress> taken;
  for (const ListenAddress& address : addresses) {
    const auto error = [&](const char* cause) {
      return Error{"cannot listen on " + address.text() + ": " + cause,
                   "Correct web.listen_address"};
    };
    const auto numbers = to_numbers(address);
    if (!numbers || !is_this_hosts(numbers->host)) return error("this host has no such address");
    const auto clashes = [&](const ListenAddress& other) {
      return address.port != 0 && address.port == other.port && overlap(numbers->host, other.host);
    };
    if (std::ranges::any_of(taken, clashes)) return error("an earlier address overlaps with it");
    taken.push_back(*numbers);
  }
  return std::nullopt;
}

Result<std::vector<Error>> examine_configuration(const Config& config,
                                                 const std::optional<std::string>& file) {
  Access access(config.web.config_file);
  TRY(access.refresh());
  const auto web = access.rules();
  if (const auto fault = web->why_nobody_is_served()) return fail(*fault);

  std::vector<Error> warnings = alerting_warnings(config);
  std::ranges::copy(web->config.warnings, std::back_inserter(warnings));
  if (const auto unreadable = why_reload_cannot_read(file)) {
    warnings.push_back(*unreadable);
  }
  if (file && file == installed_config_file()) {
    warn_of_hidden_files(config.web.config_file, web->config, warnings);
  }
  WorkloadResolver resolver(config.cgroups, config.paths);
  resolver.read_all_names_at_once();
  std::ranges::copy(idle_filters(config.cgroups, resolver), std::back_inserter(warnings));
  return warnings;
}

Result<int> check_config_command(const Config& config, const std::optional<std::string>& file) {
  auto warnings = examine_configuration(config, file);
  if (!warnings) {
    log(LogLevel::error, warnings.error().text());
    return kBadUsage;
  }
  // The command `check` is about this host alone, and reports these in its own way.
  if (const auto error = why_cannot_listen(config.web.listen_addresses))
    warnings->push_back(*error);
  warn_of_unknown_events(config, *warnings);
  const auto moved = stay_off(config.collection.excluded_cpus);
  if (!moved) warnings->push_back(moved.error());
  for (const Error& warning : *warnings) log(LogLevel::warn, warning.text());
  TRY(ignore_closed_pipe(write_text("the configuration is valid\n")));
  return 0;
}

}  // namespace llc
