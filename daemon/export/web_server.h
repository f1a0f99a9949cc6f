#pragma once

#include <memory>

#include "base/result.h"
#include "config/config.h"
#include "export/site.h"

struct mg_context;

namespace llc {

// Serves a Site over plain HTTP, on threads of its own.
class WebServer {
 public:
  static Result<WebServer> start(const ListenAddress& address, Site& site);

  // If port 0 was asked for, this has the port that the kernel chose.
  const ListenAddress& address() const { return address_; }

  // Leaves the threads running until the process ends. Stopping them can take two seconds.
  void abandon() { std::ignore = context_.release(); }

 private:
  struct Stop {
    void operator()(mg_context* context) const;
  };

  std::unique_ptr<mg_context, Stop> context_;
  ListenAddress address_;
};

}  // namespace llc
