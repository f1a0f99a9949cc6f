#include "client/access.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "config/values.h"

namespace llc {
namespace {

Result<std::string> read_password(const std::string& path) {
  std::string text = TRY(read_file(path));
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  text.erase(0, text.find_first_not_of("\r\n"));
  if (text.empty()) return fail(printable(path) + " holds no password");
  return text.substr(0, text.find_first_of("\r\n"));
}

// A password is never taken from the command line, which every user of the host can read.
Result<std::string> login_of(const ClientOptions& options) {
  if (!options.user) return "";
  if (options.password_file)
    return *options.user + ":" + TRY(read_password(*options.password_file));
  const char* typed = isatty(STDIN_FILENO) != 0 ? getpass("Password: ") : nullptr;
  if (typed == nullptr) return fail("--user needs --password-file, or a terminal to ask at");
  return *options.user + ":" + typed;
}

// A daemon's answers stay far within these limits. Far beyond them, copying a value would overflow
// the stack, and reading an object would take minutes.
bool is_within_limits(std::string_view json) {
  constexpr std::size_t kMaxDepth = 16;
  constexpr int kMaxKeys = 1000;
  std::vector<int> keys;  // of each object or array that is open
  bool in_string = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char letter = json[at];
    if (letter == '\\') ++at;
    if (letter == '"') in_string = !in_string;
    if (in_string) continue;
    if (letter == '{' || letter == '[') keys.push_back(0);
    if (keys.empty()) continue;
    if (keys.size() > kMaxDepth || (letter == ':' && ++keys.back() > kMaxKeys)) return false;
    if (letter == '}' || letter == ']') keys.pop_back();
  }
  return true;
}

}  // namespace

Result<DaemonUrl> parse_daemon_url(std::string_view text) {
  static const RE2 kUrl(
      R"((?i)(https?://)?([^/:]+|\[[^/]+\])(:[0-9]+)?((?:/[\w.~%-]+)*?)(?:/metrics|/api/v1/snapshot)?/?)");
  std::string scheme;
  std::string host;
  std::string port;
  std::string prefix;
  if (!RE2::FullMatch(std::string(text), kUrl, &scheme, &host, &port, &prefix)) {
    return fail("expected an address such as " + DaemonUrl{}.text());
  }
  const bool https = lower_case(scheme) == "https://";
  const int schemes_port = https ? 443 : 80;
  if (port.empty()) port = fmt::format(":{}", scheme.empty() ? ListenAddress{}.port : schemes_port);
  return parse_listen_address(host + port).map([&](const ListenAddress& address) {
    return DaemonUrl{address, prefix, https};
  });
}

Result<DaemonAccess> DaemonAccess::of(const ClientOptions& options) {
  std::string login = TRY(login_of(options));
  return DaemonAccess{options.url, options.tls, std::move(login)};
}

Result<std::string> DaemonAccess::get(const std::string& route) const {
  auto body = http_get(
      {url.address, url.prefix + route, url.https ? std::optional(tls) : std::nullopt, login});
  if (!body || is_within_limits(*body)) return body;
  return fail(
      "the server's answer is not llc-exporter's: it is nested too deep, or has too many keys");
}

Error DaemonAccess::no_daemon(const Error& cause) const {
  const char* verdict = cause.code == ETIMEDOUT ? "no answer from" : "no daemon at";
  return {fmt::format("{} {}: {}", verdict, url.text(), cause.message), cause.remedy};
}

}  // namespace llc
