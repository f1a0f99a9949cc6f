#pragma once

#include <memory>
#include <string>
#include <vector>

#include "config/config.h"
#include "export/site.h"
#include "web/access.h"

namespace llc {

struct RunningServer;

// Serves a Site with civetweb, on threads of its own. Whether it speaks TLS is fixed at the start.
class WebServer {
 public:
  // After an error, some threads may be left, which go on using `site` and `access`.
  static Result<WebServer> start(std::vector<ListenAddress> addresses, Site& site, Access& access);

  // If port 0 was asked for, these have the port that the kernel chose.
  const std::vector<ListenAddress>& addresses() const { return addresses_; }

  // Leaves the threads running until the process ends. Stopping them can take two seconds.
  void abandon() { std::ignore = running_.release(); }

 private:
  struct Stop {
    void operator()(RunningServer* running) const;
  };

  std::unique_ptr<RunningServer, Stop> running_;
  std::vector<ListenAddress> addresses_;
};

}  // namespace llc
