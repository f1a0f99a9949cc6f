#include "export/web_server.h"

#include <civetweb.h>
#include <fmt/format.h>

#include <array>

#include "base/log.h"
#include "base/text.h"

namespace llc {
namespace {

// A connection holds a thread until it is answered or times out. More than that many wait their
// turn.
constexpr const char* kThreads = "64";
constexpr const char* kTimeoutMilliseconds = "5000";
constexpr const char* kMaxRequest = "8192";

// civetweb tells why it cannot listen only to its log, on the thread that starts it.
thread_local std::string first_complaint;

int on_complaint(const mg_connection* /*connection*/, const char* message) {
  if (first_complaint.empty()) first_complaint = printable(message);
  log(LogLevel::debug, printable(message));
  return 1;
}

// A thread has one connection at a time, and a connection one request.
thread_local bool answered = false;

void answer(mg_connection* connection, const Response& response) {
  answered = true;
  fmt::memory_buffer head;
  fmt::format_to(
      fmt::appender(head),
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nAllow: GET, HEAD\r\n"
      "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n"
      "Content-Security-Policy: default-src 'none'; style-src 'unsafe-inline'\r\nConnection: "
      "close\r\n\r\n",
      response.status, mg_get_response_code_text(connection, response.status),
      response.content_type, response.body->size());
  mg_write(connection, head.data(), head.size());
  if (mg_get_request_info(connection)->request_method == std::string_view("HEAD")) return;
  mg_write(connection, response.body->data(), response.body->size());
}

// Takes every request, so civetweb's own handling of files and scripts is never reached.
int on_request(mg_connection* connection) {
  const mg_request_info& request = *mg_get_request_info(connection);
  const char* path = request.local_uri_raw != nullptr ? request.local_uri_raw : "";
  const Response response =
      static_cast<Site*>(request.user_data)->respond(request.request_method, path, Clock::now());
  answer(connection, response);
  return response.status;
}

// Returning 1 has civetweb send its own error page.
int on_refusal(mg_connection* /*connection*/, int /*status*/, const char* /*message*/) {
  answered = true;
  return 1;
}

// civetweb would hang up without a word on a request for `*` or for another server.
void on_close(const mg_connection* connection) {
  if (!answered && mg_get_request_info(connection)->request_method != nullptr) {
    answer(const_cast<mg_connection*>(connection), plain(400, "expected a path"));
  }
  answered = false;
}

}  // namespace

void WebServer::Stop::operator()(mg_context* context) const { mg_stop(context); }

Result<WebServer> WebServer::start(const ListenAddress& address, Site& site) {
  const std::string failure = "cannot listen on " + address.text();
  if (address.host.find(':') != std::string::npos && mg_check_feature(MG_FEATURES_IPV6) == 0) {
    return fail(failure + ": this system's civetweb is built without IPv6",
                "Listen on 127.0.0.1 behind the nginx front in docs/operations.md");
  }
  const std::string ports = address.host.empty() ? std::to_string(address.port) : address.text();
  // clang-format off
  auto options = std::to_array<const char*>({
      "listening_ports", ports.c_str(),
      "num_threads", kThreads,
      "request_timeout_ms", kTimeoutMilliseconds,
      "max_request_size", kMaxRequest,
      "tcp_nodelay", "1",
      "decode_url", "no",
      "enable_auth_domain_check", "no",  // or a request that names the host in its URL is refused
      nullptr});
  // clang-format on
  mg_callbacks callbacks{};
  callbacks.begin_request = on_request;
  callbacks.http_error = on_refusal;
  callbacks.connection_close = on_close;
  callbacks.log_message = on_complaint;

  mg_init_library(0);
  first_complaint.clear();
  WebServer server;
  server.context_.reset(mg_start(&callbacks, &site, options.data()));
  if (!server.context_) {
    const bool unknown = first_complaint.find("invalid port spec") != std::string::npos;
    return fail(failure + ": " + (unknown ? "no such host or address" : first_complaint),
                "Choose another address with --web.listen-address");
  }
  mg_server_port bound{};
  mg_get_server_ports(server.context_.get(), 1, &bound);
  server.address_ = {address.host, static_cast<std::uint16_t>(bound.port)};
  return server;
}

}  // namespace llc
