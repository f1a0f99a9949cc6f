#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "export/snapshot.h"

namespace llc {

struct Response {
  int status = 200;
  std::string_view content_type;
  std::shared_ptr<const std::string> body;
};

// The routes. Any thread may ask for a response; none waits for the collection loop, nor it for
// them.
class Site {
 public:
  Site(std::string telemetry_path, Snapshot first);

  void publish(Snapshot snapshot);
  Response respond(std::string_view method, std::string_view path, Time now);

 private:
  using SnapshotPtr = std::shared_ptr<const Snapshot>;
  using Edition = std::pair<std::uint64_t, bool>;  // a generation, and whether it was stale

  // Rendered once for each snapshot, however many clients ask.
  struct Cached {
    std::mutex mutex;
    Edition of;
    std::shared_ptr<const std::string> body;

    std::shared_ptr<const std::string> get(
        const SnapshotPtr& snapshot, Edition edition,
        const std::function<std::string(const Snapshot&)>& render);
  };

  std::string telemetry_path_;
  std::mutex mutex_;
  SnapshotPtr snapshot_;
  std::uint64_t generation_ = 0;
  std::vector<SnapshotPtr> in_use_;  // replaced while a request held them
  Cached metrics_;
  Cached json_;
  Cached status_;
};

}  // namespace llc
