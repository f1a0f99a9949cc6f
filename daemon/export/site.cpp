#include "export/site.h"

#include <future>

#include "export/json.h"
#include "export/metrics.h"
#include "export/status_page.h"

namespace llc {
namespace {

Response plain(int status, const std::string& text) {
  return {status, "text/plain; charset=utf-8", std::make_shared<const std::string>(text + "\n")};
}

}  // namespace

std::shared_ptr<const std::string> Site::Cached::get(
    const SnapshotPtr& snapshot, Edition edition,
    const std::function<std::string(const Snapshot&)>& render) {
  const std::lock_guard lock(mutex);
  if (of != edition) {
    body.reset();
    // On a thread that ends. The allocator caches freed blocks for each thread, and those of the
    // server's many would pin a busy moment's pages for good.
    body = std::make_shared<const std::string>(std::async(render, std::cref(*snapshot)).get());
    of = edition;
  }
  return body;
}

Site::Site(std::string telemetry_path, Snapshot first)
    : telemetry_path_(std::move(telemetry_path)) {
  publish(std::move(first));
}

void Site::publish(Snapshot snapshot) {
  auto fresh = std::make_shared<const Snapshot>(std::move(snapshot));
  // Snapshots are freed here and never by the server's threads, for the reason above.
  std::erase_if(in_use_, [](const SnapshotPtr& old) { return old.use_count() == 1; });
  const std::lock_guard lock(mutex_);
  snapshot_.swap(fresh);
  ++generation_;
  if (fresh.use_count() > 1) in_use_.push_back(std::move(fresh));
}

Response Site::respond(std::string_view method, std::string_view path, Time now) {
  if (method != "GET" && method != "HEAD") return plain(405, "only GET and HEAD are served");
  std::unique_lock lock(mutex_);
  SnapshotPtr snapshot = snapshot_;
  const bool stale = snapshot->is_stale(now);
  const Edition edition{generation_, stale};
  lock.unlock();
  if (stale) snapshot = std::make_shared<const Snapshot>(snapshot->without_measurements());

  if (path == telemetry_path_) {
    return {200, "text/plain; version=0.0.4; charset=utf-8",
            metrics_.get(snapshot, edition, render_metrics)};
  }
  if (path == "/api/v1/snapshot") {
    return {200, "application/json", json_.get(snapshot, edition, render_json)};
  }
  if (path == "/") {
    const auto render = [&](const Snapshot& shown) {
      return render_status_page(shown, telemetry_path_);
    };
    return {200, "text/html; charset=utf-8", status_.get(snapshot, edition, render)};
  }
  if (path == "/-/healthy") {
    return stale ? plain(503, snapshot->not_ready->text()) : plain(200, "healthy");
  }
  if (path == "/-/ready") {
    return snapshot->not_ready ? plain(503, snapshot->not_ready->text()) : plain(200, "ready");
  }
  return plain(404, "not found; the metrics are at " + telemetry_path_);
}

}  // namespace llc
