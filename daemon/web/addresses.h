#pragma once

#include <netdb.h>

#include <array>
#include <memory>

#include "base/text.h"
#include "config/config.h"

namespace llc {

using SocketAddresses = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

// Returns the TCP addresses of a host and port. An empty host means all of this host's own.
inline Result<SocketAddresses> look_up(const ListenAddress& address) {
  const addrinfo hints{.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM};
  const char* host = address.host.empty() ? nullptr : address.host.c_str();
  addrinfo* found = nullptr;
  if (getaddrinfo(host, std::to_string(address.port).c_str(), &hints, &found) != 0) {
    return fail("no such host or address");
  }
  return SocketAddresses(found, freeaddrinfo);
}

inline ListenAddress as_numbers(const sockaddr* address, socklen_t size) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  return {host.data(), parse_integer<std::uint16_t>(port.data()).value_or(0)};
}

// Returns the address on which to listen for a host's name. IPv4 comes first.
inline Result<ListenAddress> to_numbers(const ListenAddress& address) {
  if (address.host.empty()) return address;
  const SocketAddresses found = TRY(look_up(address));
  const addrinfo* ipv4 = found.get();
  while (ipv4 != nullptr && ipv4->ai_family != AF_INET) ipv4 = ipv4->ai_next;
  const addrinfo& chosen = ipv4 != nullptr ? *ipv4 : *found;
  return as_numbers(chosen.ai_addr, chosen.ai_addrlen);
}

// `get_name` is getpeername or getsockname. The port is 0 if the descriptor is no such socket.
inline ListenAddress end_of(int fd, int (*get_name)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  return get_name(fd, address, &size) == 0 ? as_numbers(address, size) : ListenAddress{"", 0};
}

}  // namespace llc
