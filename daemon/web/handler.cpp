#include "web/handler.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "runtime/log.h"
#include "web/addresses.h"
#include "web/reset.h"

namespace llc {
namespace {

// After a burst of that many lines about failed handshakes, one more is allowed in each step.
constexpr int kHandshakeBurstLines = 10;
constexpr Duration kHandshakeLineStep = std::chrono::minutes(1);

std::string_view header_of(const mg_connection* connection, const char* name) {
  const char* value = mg_get_header(connection, name);
  return value != nullptr ? value : "";
}

std::string query_value(const mg_request_info& request, const char* name) {
  const std::string query = request.query_string != nullptr ? request.query_string : "";
  std::string value(query.size() + 1, '\0');
  const int size = mg_get_var(query.c_str(), query.size(), name, value.data(), value.size());
  value.resize(std::max(size, 0));
  return value;
}

}  // namespace

bool accepts_gzip(std::string_view accept_encoding) {
  const std::string header = lower_case(accept_encoding);
  for (const std::string_view item : split(header, ',')) {
    const auto parts = split(item, ';');
    if (trim(parts.front()) != "gzip") continue;
    // A weight of zero, as in gzip;q=0.0, forbids it.
    return parts.size() == 1 || parts[1].find_first_of("123456789") != std::string_view::npos;
  }
  return false;
}

Handler::Handler(Site& site, Access& access, std::size_t threads)
    : site_(site), access_(access), connections_(threads, [](Connections::Id id, int socket) {
        reset_connection(static_cast<const mg_connection*>(id), socket);
      }) {}

// civetweb refuses to start a second response to a request, and then this does nothing.
void Handler::send(mg_connection* connection, const Response& response) const {
  if (mg_response_header_start(connection, response.status) != 0) return;
  // The user's headers come first, because insert() does not replace any.
  std::map<std::string, std::string> headers = access_.rules()->config.headers;
  headers.insert({{"Content-Type", std::string(response.content_type)},
                  {"Content-Length", std::to_string(response.body->size())},
                  {"Allow", "GET, HEAD"},
                  {"Cache-Control", "no-store"},
                  {"Vary", "Accept-Encoding"},
                  {"X-Content-Type-Options", "nosniff"},
                  {"Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'"}});
  if (response.gzipped) headers["Content-Encoding"] = "gzip";
  if (response.status == 401) headers["WWW-Authenticate"] = R"(Basic realm="llc-exporter")";
  for (const auto& [name, value] : headers) {
    mg_response_header_add(connection, name.c_str(), value.c_str(), -1);
  }
  if (mg_response_header_send(connection) != 0) return;
  if (mg_get_request_info(connection)->request_method == std::string_view("HEAD")) return;
  const std::string& body = *response.body;
  if (mg_write(connection, body.data(), body.size()) != std::ssize(body)) {
    mg_disable_connection_keep_alive(connection);
  }
}

void Handler::on_open(const mg_connection* connection) {
  connections_.waiting(connection, Clock::now());
}

// The socket does not block, so the server works from a loop of the handshake until its exit.
void Handler::on_tls_step(const mg_connection* connection, const SSL* ssl, int where, int result) {
  // TLS 1.3 lets a client update its key at any later time, which must not restart its wait.
  char none = 0;
  if (SSL_get_finished(ssl, &none, 0) > 0 && SSL_get_peer_finished(ssl, &none, 0) > 0) return;
  if (where == SSL_CB_ACCEPT_LOOP) connections_.working(connection, Clock::now());
  if (where != SSL_CB_HANDSHAKE_START && where != SSL_CB_ACCEPT_EXIT) return;
  connections_.waiting(connection, Clock::now(), SSL_get_fd(ssl));
  if (result <= 0) log_failed_handshake(ssl);
}

void Handler::log_failed_handshake(const SSL* ssl) {
  const auto reason = why_handshake_failed(ssl);
  if (!reason) return;
  if (const std::lock_guard lock(logging_);
      !handshake_lines_.allow(Clock::now(), kHandshakeLineStep, kHandshakeBurstLines)) {
    return;
  }
  log(LogLevel::warn, fmt::format("the TLS handshake with {} failed: {}",
                                  end_of(SSL_get_fd(ssl), getpeername).host, *reason));
}

bool Handler::on_tls_hello(SSL* ssl) const {
  const auto rules = access_.rules();
  return rules->tls && rules->tls->apply_to(ssl);
}

int Handler::on_request(mg_connection* connection) {
  const mg_request_info& request = *mg_get_request_info(connection);
  connections_.working(connection, Clock::now());
  auto response =
      access_.refusal(header_of(connection, "Authorization"), request.remote_addr, Clock::now());
  // To keep the connection, civetweb would have to read a body, however slowly it comes.
  const bool has_body =
      request.content_length > 0 || !header_of(connection, "Transfer-Encoding").empty();
  if (response || has_body || connections_.is_crowded())
    mg_disable_connection_keep_alive(connection);
  if (!response) {
    response = site_.respond(request.request_method,
                             request.local_uri_raw != nullptr ? request.local_uri_raw : "",
                             Clock::now(), accepts_gzip(header_of(connection, "Accept-Encoding")),
                             query_value(request, "workload"));
  }
  connections_.sending(connection, *response->body, Clock::now());
  send(connection, *response);
  connections_.waiting(connection, Clock::now());
  return response->status;
}

void Handler::on_close(const mg_connection* connection) {
  // civetweb closes the connection without a response if the request is for `*` or for another
  // server's URL. This sends a 400 first.
  const mg_request_info* request = mg_get_request_info(connection);
  if (request != nullptr && request->request_method != nullptr) {
    send(const_cast<mg_connection*>(connection), plain(400, "expected a path"));
  }
  connections_.closed(connection);
}

}  // namespace llc
