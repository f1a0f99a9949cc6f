#include "export/web_server.h"

#include <civetweb.h>

#include <array>

#include "base/log.h"
#include "base/text.h"

namespace llc {
namespace {

// A connection holds a thread until it is answered or times out. When all threads are busy, new
// connections wait.
constexpr const char* kThreads = "64";
constexpr const char* kTimeoutMilliseconds = "5000";
constexpr const char* kMaxRequest = "8192";

// When civetweb cannot listen, it gives the reason only to its log callback, on the calling thread.
thread_local std::string first_log_message;

int on_log_message(const mg_connection* /*connection*/, const char* message) {
  if (first_log_message.empty()) first_log_message = printable(message);
  log(LogLevel::debug, printable(message));
  return 1;
}

// civetweb refuses to start a second response on a connection, and then this does nothing.
void send_response(mg_connection* connection, const Response& response) {
  if (mg_response_header_start(connection, response.status) != 0) return;
  const auto add_header = [&](const char* name, std::string_view value) {
    mg_response_header_add(connection, name, std::string(value).c_str(), -1);
  };
  add_header("Content-Type", response.content_type);
  add_header("Content-Length", std::to_string(response.body->size()));
  add_header("Allow", "GET, HEAD");
  add_header("Cache-Control", "no-store");
  add_header("X-Content-Type-Options", "nosniff");
  add_header("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'");
  if (mg_response_header_send(connection) != 0) return;
  if (mg_get_request_info(connection)->request_method == std::string_view("HEAD")) return;
  mg_write(connection, response.body->data(), response.body->size());
}

// This handles every request, so civetweb's own handling of files and scripts is never reached.
int on_request(mg_connection* connection) {
  const mg_request_info& request = *mg_get_request_info(connection);
  const char* path = request.local_uri_raw != nullptr ? request.local_uri_raw : "";
  const Response response =
      static_cast<Site*>(request.user_data)->respond(request.request_method, path, Clock::now());
  send_response(connection, response);
  return response.status;
}

// civetweb closes the connection without a response if the request is for `*` or for another
// server's URL. This sends a 400 first.
void on_close(const mg_connection* connection) {
  if (mg_get_request_info(connection)->request_method == nullptr) return;
  send_response(const_cast<mg_connection*>(connection), plain(400, "expected a path"));
}

}  // namespace

void WebServer::Stop::operator()(mg_context* context) const { mg_stop(context); }

Result<WebServer> WebServer::start(const ListenAddress& address, Site& site) {
  const std::string failure = "cannot listen on " + address.text();
  if (address.host.find(':') != std::string::npos && mg_check_feature(MG_FEATURES_IPV6) == 0) {
    return fail(failure + ": this system's civetweb is built without IPv6",
                "Listen on 127.0.0.1 and let nginx serve IPv6, as docs/operations.md describes");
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
      "enable_auth_domain_check", "no",  // The check would refuse a request for a full URL.
      nullptr});
  // clang-format on
  mg_callbacks callbacks{};
  callbacks.begin_request = on_request;
  callbacks.connection_close = on_close;
  callbacks.log_message = on_log_message;

  mg_init_library(0);
  first_log_message.clear();
  WebServer server;
  server.context_.reset(mg_start(&callbacks, &site, options.data()));
  if (!server.context_) {
    const bool unknown_host = first_log_message.find("invalid port spec") != std::string::npos;
    return fail(failure + ": " + (unknown_host ? "no such host or address" : first_log_message),
                "Choose another address with --web.listen-address");
  }
  mg_server_port bound{};
  mg_get_server_ports(server.context_.get(), 1, &bound);
  server.address_ = {address.host, static_cast<std::uint16_t>(bound.port)};
  return server;
}

}  // namespace llc
