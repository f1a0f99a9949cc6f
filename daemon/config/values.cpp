#include "config/values.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace llc {
namespace {

constexpr std::size_t kMaxPattern = 1000;
constexpr std::int64_t kMaxPatternBytes = 256 << 10;

tl::unexpected<Error> expected(std::string_view what, std::string_view text) {
  constexpr std::size_t kShown = 80;
  return fail(fmt::format("expected {}, not \"{}{}\"", what, printable(text.substr(0, kShown)),
                          text.size() > kShown ? "..." : ""));
}

}  // namespace

Result<std::size_t> find_word(std::string_view text, const std::vector<std::string_view>& words) {
  const auto found = std::ranges::find(words, lower_case(text), lower_case);
  if (found != words.end()) return found - words.begin();
  return expected(
      fmt::format("{} or {}", fmt::join(words.begin(), words.end() - 1, ", "), words.back()), text);
}

std::string ListenAddress::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

Result<ListenAddress> parse_listen_address(std::string_view text) {
  static const RE2 kAddress(R"((?:\[([0-9a-f.:]+)\]|([a-z0-9.-]*)):([0-9]+))");
  std::string ipv6;
  std::string host;
  std::uint16_t port = 0;
  const bool is_well_formed = RE2::FullMatch(lower_case(text), kAddress, &ipv6, &host, &port);
  const bool is_number =
      !host.empty() && host.find_first_not_of("0123456789.") == std::string::npos;
  if (!is_well_formed || (is_number && inet_aton(host.c_str(), nullptr) == 0)) {
    return expected("HOST:PORT, such as 127.0.0.1:10047, [::1]:10047 or :10047", text);
  }
  return ListenAddress{ipv6 + host, port};
}

Result<std::string> parse_telemetry_path(std::string_view text) {
  static const RE2 kPath("(/[A-Za-z0-9_][A-Za-z0-9_.-]*)+");
  if (!RE2::FullMatch(std::string(text), kPath) || text.starts_with("/api/")) {
    return expected("a path such as /metrics, outside /api/", text);
  }
  return std::string(text);
}

Result<Mode> parse_mode(std::string_view text) {
  return parse_word<Mode>(text, {kModeNames.begin(), kModeNames.end()});
}

Result<LogLevel> parse_log_level(std::string_view text) {
  if (lower_case(text) == "warning") return LogLevel::warn;
  return parse_word<LogLevel>(text, {"debug", "info", "warn", "error"});
}

Result<bool> parse_switch(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "true" || word == "yes" || word == "y" || word == "on") return true;
  if (word == "false" || word == "no" || word == "n" || word == "off") return false;
  return expected("true or false", text);
}

Result<std::optional<bool>> parse_switch_or_auto(std::string_view text) {
  if (lower_case(text) == "auto") return std::nullopt;
  const auto on = parse_switch(text);
  if (!on) return expected("auto, true or false", text);
  return *on;
}

Result<std::string> parse_main_event(std::string_view text) { return check_main_event(text); }

Result<std::string> parse_pattern(std::string_view text) {
  if (text.size() > kMaxPattern) {
    return expected(fmt::format("at most {} characters", kMaxPattern), text);
  }
  RE2::Options options(RE2::Quiet);
  options.set_max_mem(kMaxPatternBytes);
  const RE2 pattern(std::string(text), options);
  if (pattern.ok()) return std::string(text);
  if (pattern.error_code() == RE2::ErrorPatternTooLarge) {
    return expected("a pattern that compiles to at most 256 KiB, which long repeats do not", text);
  }
  if (text.starts_with('*')) return expected("a regular expression, whose wildcard is .*", text);
  return expected(fmt::format("a regular expression ({})", printable(pattern.error())), text);
}

Result<std::uint64_t> parse_count(std::string_view text, std::uint64_t least, std::uint64_t most) {
  const auto number = parse_integer<std::uint64_t>(text);
  if (number && least <= *number && *number <= most) return *number;
  return expected(fmt::format("a whole number from {} to {}", least, most), text);
}

Result<Duration> parse_duration_within(std::string_view text, Duration least, Duration most) {
  auto duration = parse_duration(text);
  if (!duration || (least <= *duration && *duration <= most)) return duration;
  return expected(
      fmt::format("a duration from {} to {}", format_duration(least), format_duration(most)), text);
}

}  // namespace llc
