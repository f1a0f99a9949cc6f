#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "export/snapshot.h"

namespace llc {

struct Response {
  int status = 200;
  std::string_view content_type;
  std::shared_ptr<const std::string> body;
  bool gzipped = false;
};

// Makes a response whose body is one line of plain text.
Response plain(int status, const std::string& text);

// Answers requests from the latest snapshot. The loop calls publish(), while the web server's
// threads call respond().
class Site {
 public:
  Site(std::string telemetry_path, Snapshot first);

  void publish(Snapshot snapshot);
  Response respond(std::string_view method, std::string_view path, Time now,
                   bool accepts_gzip = false) const;

 private:
  class Pages;

  std::shared_ptr<Pages> current(Time now) const;
  Response serve_page(Time now, const std::function<Response(Pages&)>& get_page) const;

  std::string telemetry_path_;
  mutable std::mutex mutex_;  // It is held only to copy or to replace the pointers below.
  std::shared_ptr<Pages> latest_;
  mutable std::shared_ptr<Pages> rendering_;
};

}  // namespace llc
