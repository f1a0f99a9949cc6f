#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/cpu_list.h"
#include "config/config.h"
#include "profile/options.h"
#include "web/http_client.h"

// The commands beside the daemon, one file each. Each returns its exit status.
namespace llc {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

struct CheckOptions {
  bool calibrate = false;
  bool json = false;
  std::optional<std::string> config_file;
};
// Returns the file that the systemd unit of this installation names, if there is one.
std::optional<std::string> installed_config_file();
Result<int> check_command(const Config& config, const CheckOptions& options);

enum class StatBy { process, cgroup, cpu, process_and_cpu };
struct StatOptions {
  std::optional<double> seconds;
  std::optional<Duration> interval;
  std::optional<std::uint64_t> period;
  bool threads = false;
  StatBy by = StatBy::process_and_cpu;
  std::vector<int> pids;
  std::optional<std::string> cgroup;
  bool json = false;
};
Result<int> stat_command(Config config, const StatOptions& options);

struct DaemonUrl {
  ListenAddress address;
  std::string prefix;  // without a last slash
  bool https = false;

  std::string text() const { return (https ? "https://" : "http://") + address.text() + prefix; }
};
struct TopOptions {
  DaemonUrl url;
  ClientTls tls;
  std::optional<std::string> user;
  std::optional<std::string> password_file;
  std::optional<Duration> window;
  bool once = false;
};
Result<int> top_command(const TopOptions& options);

struct RunOptions {
  std::vector<std::string> command;
  std::uint64_t repeats = 1;
  bool json = false;
};
Result<int> run_command(Config config, const RunOptions& options);

enum class ProfileFormat { table, folded, pprof };
struct ProfileOptions {
  std::vector<int> pids;
  std::optional<std::string> cgroup;
  std::vector<std::string> command;
  std::optional<Duration> duration;
  ProfileRate rate;
  ProfileFormat format = ProfileFormat::table;
  ProfileBy by = ProfileBy::function;
  std::size_t rows = 30;
  std::optional<std::string> output;
};
Result<int> profile_command(const Config& config, const ProfileOptions& options);

enum class RecordBy { cpu, cgroup };
enum class RecordFormat { csv, jsonl };
struct RecordOptions {
  RecordBy by = RecordBy::cpu;
  std::optional<CpuList> cpus;
  Duration interval = std::chrono::milliseconds(100);
  std::optional<Duration> duration;
  RecordFormat format = RecordFormat::csv;
  std::optional<std::string> resctrl_group;
};
Result<int> record_command(const Config& config, const RecordOptions& options);
Result<int> record_cgroups_command(Config config, const RecordOptions& options);

struct ReplayOptions {
  std::string file;  // "-" is standard input.
  bool json = false;
  // These are any names in perf's output, and need not be events that this host knows.
  std::optional<std::string> references;
  std::optional<std::string> misses;
};
Result<int> replay_command(const Config& config, const ReplayOptions& options);

}  // namespace llc
