#include "web/reset.h"

#include <sys/socket.h>

#include "base/files.h"
#include "base/text.h"
#include "web/addresses.h"

namespace llc {
namespace {

// civetweb has no call that gives a plain connection's socket, or that ends a connection from
// another thread. So the socket is found by its addresses, which happens only when a client is
// dropped.
int socket_of(const mg_connection* connection) {
  const mg_request_info* request = mg_get_request_info(connection);
  if (request == nullptr) return -1;
  const ListenAddress peer{request->remote_addr, static_cast<std::uint16_t>(request->remote_port)};
  for (const std::string& name :
       list_folder("/proc/self/fd").value_or(std::vector<std::string>{})) {
    const int fd = parse_integer<int>(name).value_or(-1);
    if (end_of(fd, getpeername) == peer && end_of(fd, getsockname).port == request->server_port)
      return fd;
  }
  return -1;
}

}  // namespace

void reset_connection(const mg_connection* connection, int socket) {
  if (socket < 0) socket = socket_of(connection);
  if (socket < 0) return;
  const linger discard_unsent{.l_onoff = 1, .l_linger = 0};
  setsockopt(socket, SOL_SOCKET, SO_LINGER, &discard_unsent, sizeof discard_unsent);
  shutdown(socket, SHUT_RDWR);
}

}  // namespace llc
