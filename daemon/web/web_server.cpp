#include "web/web_server.h"

#include <fmt/format.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <future>
#include <thread>

#include "base/fd.h"
#include "base/text.h"
#include "runtime/log.h"
#include "runtime/threads.h"
#include "web/addresses.h"
#include "web/handler.h"

namespace llc {

// This is the user data of civetweb's callbacks.
struct RunningServer {
  Handler handler;
  OpenSslPtr<SSL_CTX> tls_context;
  std::atomic<std::size_t> threads;
  std::promise<void> all_threads_run;
  std::jthread watcher;
  mg_context* context = nullptr;
};

namespace {

constexpr std::size_t kThreads = 64;

int on_log_message(const mg_connection* /*connection*/, const char* message) {
  log(LogLevel::debug, printable(message));
  return 1;
}

bool has_ipv6() {
  return mg_check_feature(MG_FEATURES_IPV6) != 0 &&
         (Fd(socket(AF_INET6, SOCK_STREAM, 0)) || errno != EAFNOSUPPORT);
}

// Writes the address in civetweb's notation, in which +PORT takes both IPv4 and IPv6.
std::string port_spec(const ListenAddress& address, const std::vector<ListenAddress>& all) {
  const std::string port = std::to_string(address.port);
  if (address.host.empty()) return has_ipv6() ? "+" + port : port;
  const bool alone = std::ranges::count(all, address.port, &ListenAddress::port) == 1;
  return address.host == "::" && alone ? "+" + port : address.text();
}

Result<Fd> listen_on(const ListenAddress& address) {
  const SocketAddresses found = TRY(look_up(address));
  if (found->ai_family == AF_INET6 && !has_ipv6()) {
    return fail("IPv6 is turned off on this host, or in its civetweb");
  }
  Fd fd(socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  if (fd && setsockopt(fd.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
      bind(fd.get(), found->ai_addr, found->ai_addrlen) == 0 && listen(fd.get(), 1) == 0) {
    return fd;
  }
  return fail(std::generic_category().message(errno));
}

Error cannot_listen(const ListenAddress& address, const Error& cause) {
  return {"cannot listen on " + address.text() + ": " + cause.message,
          "Choose another address with --web.listen-address"};
}

// civetweb gives no error code when it cannot start, so this tries the addresses again.
Error why_not_started(const std::vector<ListenAddress>& addresses) {
  std::vector<Fd> listening;
  for (const ListenAddress& address : addresses) {
    auto fd = listen_on(address);
    if (!fd) return cannot_listen(address, fd.error());
    listening.push_back(std::move(*fd));
  }
  Error error = too_many_tasks("the web server");
  error.remedy += ". --log.level=debug shows civetweb's reason";
  return error;
}

Handler& handler_of(const mg_connection* connection) {
  return static_cast<RunningServer*>(mg_get_user_data(mg_get_context(connection)))->handler;
}

// The context has no settings that the user chooses; see Tls. Sessions are never resumed, so that
// every connection is checked against the current CAs.
OpenSslPtr<SSL_CTX> make_tls_context() {
  OpenSslPtr<SSL_CTX> context(SSL_CTX_new(TLS_server_method()));
  if (!context) return context;
  SSL_CTX_set_options(context.get(), SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context.get(), 0);
  // civetweb's own callback for a new connection comes only after the handshake.
  SSL_CTX_set_info_callback(context.get(), [](const SSL* ssl, int where, int result) {
    const auto* connection = static_cast<mg_connection*>(SSL_get_app_data(ssl));
    handler_of(connection).on_tls_step(connection, ssl, where, result);
  });
  const auto on_hello = [](SSL* ssl, int* /*alert*/, void* /*data*/) {
    const bool applied =
        handler_of(static_cast<mg_connection*>(SSL_get_app_data(ssl))).on_tls_hello(ssl);
    return applied ? SSL_CLIENT_HELLO_SUCCESS : SSL_CLIENT_HELLO_ERROR;
  };
  SSL_CTX_set_client_hello_cb(context.get(), on_hello, nullptr);
  return context;
}

mg_callbacks make_callbacks() {
  mg_callbacks callbacks{};
  callbacks.log_message = on_log_message;
  callbacks.external_ssl_ctx = [](void** context, void* running) {
    *context = static_cast<RunningServer*>(running)->tls_context.get();
    return *context != nullptr ? 1 : -1;
  };
  callbacks.init_thread = [](const mg_context* context, int /*type*/) -> void* {
    RunningServer& running = *static_cast<RunningServer*>(mg_get_user_data(context));
    if (++running.threads == kThreads + 1) running.all_threads_run.set_value();  // One accepts.
    return nullptr;
  };
  callbacks.init_connection = [](const mg_connection* connection, void** /*data*/) {
    handler_of(connection).on_open(connection);
    return 0;
  };
  // This handles every request, so civetweb's own handling of files and scripts is never reached.
  callbacks.begin_request = [](mg_connection* connection) {
    return handler_of(connection).on_request(connection);
  };
  callbacks.connection_close = [](const mg_connection* connection) {
    handler_of(connection).on_close(connection);
  };
  return callbacks;
}

mg_context* start_civetweb(const std::vector<std::string>& specs, RunningServer& running) {
  const std::string ports = fmt::format("{}", fmt::join(specs, ","));
  const std::string threads = std::to_string(kThreads);
  // clang-format off
  auto options = std::to_array<const char*>({
      "listening_ports", ports.c_str(),
      "num_threads", threads.c_str(),
      "request_timeout_ms", "5000",
      "max_request_size", "8192",
      "enable_keep_alive", "yes",
      "keep_alive_timeout_ms", "150000",  // Prometheus scrapes at least every two minutes.
      "tcp_nodelay", "1",
      "decode_url", "no",
      "enable_auth_domain_check", "no",  // The check would refuse a request for a full URL.
      nullptr});
  // clang-format on
  const mg_callbacks callbacks = make_callbacks();
  mg_init_library(0);
  return mg_start(&callbacks, &running, options.data());
}

}  // namespace

void WebServer::Stop::operator()(RunningServer* running) const {
  if (running->context != nullptr) mg_stop(running->context);
  running->handler.connections().stop();
  delete running;
}

Result<WebServer> WebServer::start(std::vector<ListenAddress> addresses, Site& site,
                                   Access& access) {
  const bool tls = access.rules()->tls.has_value();
  if (tls && mg_check_feature(MG_FEATURES_TLS) == 0) {
    return fail("this build's civetweb has no TLS", "Build it as docs/install.md describes");
  }
  // civetweb would misread some names and numbers.
  for (ListenAddress& address : addresses) {
    const auto numbers = to_numbers(address);
    if (!numbers) return fail(cannot_listen(address, numbers.error()));
    address = *numbers;
  }
  std::vector<std::string> specs;
  specs.reserve(addresses.size());
  for (const ListenAddress& address : addresses) {
    specs.push_back(port_spec(address, addresses) + (tls ? "s" : ""));
  }
  WebServer server;
  server.running_.reset(
      new RunningServer{{site, access, kThreads}, tls ? make_tls_context() : nullptr});
  RunningServer& running = *server.running_;
  running.watcher = TRY(start_thread([&running] { running.handler.connections().watch(); }));
  const auto all_threads_run = running.all_threads_run.get_future();
  running.context = start_civetweb(specs, running);
  if (running.context == nullptr) return fail(why_not_started(addresses));
  // civetweb carries on without the threads that it could not start.
  if (all_threads_run.wait_for(std::chrono::seconds(10)) != std::future_status::ready) {
    server.abandon();
    return fail(too_many_tasks("the web server's threads"));
  }
  std::vector<mg_server_port> bound(addresses.size());
  mg_get_server_ports(running.context, static_cast<int>(bound.size()), bound.data());
  for (std::size_t i = 0; i < bound.size(); ++i) {
    addresses[i].port = static_cast<std::uint16_t>(bound[i].port);
  }
  server.addresses_ = std::move(addresses);
  return server;
}

}  // namespace llc
