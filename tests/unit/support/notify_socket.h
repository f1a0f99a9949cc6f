#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/fd.h"
#include "support/temp_tree.h"

namespace llc {

// Takes systemd's place: while it exists, it receives what this process sends with sd_notify().
class NotifySocket {
 public:
  NotifySocket() : socket_(socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)) {
    const std::string path = folder_.path("notify");
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    if (bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
      throw std::runtime_error("cannot bind " + path);
    }
    setenv("NOTIFY_SOCKET", path.c_str(), 1);
  }
  ~NotifySocket() { unsetenv("NOTIFY_SOCKET"); }

  int fd() const { return socket_.get(); }

  // Returns the messages that have arrived since the last call.
  std::vector<std::string> messages() const {
    std::vector<std::string> all;
    std::array<char, 1024> buffer{};
    for (ssize_t size = 0; (size = read(fd(), buffer.data(), buffer.size())) > 0;) {
      all.emplace_back(buffer.data(), size);
    }
    return all;
  }

 private:
  TempTree folder_;
  Fd socket_;
};

}  // namespace llc
