#include "export/site.h"

#include <future>
#include <utility>

#include "export/incidents.h"
#include "export/json.h"
#include "export/metrics.h"
#include "export/status_page.h"
#include "runtime/gzip.h"

namespace llc {
namespace {

// A loop that makes no snapshot in this time has stalled, however long its interval is.
constexpr Duration kMaxWaitForSnapshot = std::chrono::milliseconds(3500);

}  // namespace

Response plain(int status, const std::string& text) {
  return {status, "text/plain; charset=utf-8", std::make_shared<const std::string>(text + "\n")};
}

Site::Site(std::string telemetry_path, Snapshot first, std::function<void()> wake_loop,
           Explain explain)
    : telemetry_path_(std::move(telemetry_path)),
      wake_loop_(std::move(wake_loop)),
      explain_(std::move(explain)),
      status_(std::make_shared<const Snapshot>(std::move(first))),
      latest_(status_),
      rendered_(status_) {}

void Site::begin_interval(Snapshot status) {
  auto other = std::make_shared<const Snapshot>(std::move(status));
  const std::lock_guard lock(mutex_);
  status_.swap(other);
}

bool Site::needs_snapshot() const {
  const std::lock_guard lock(mutex_);
  return waiting_ > 0 && latest_->taken < status_->taken;
}

void Site::publish(Snapshot snapshot) {
  auto other = std::make_shared<const Snapshot>(std::move(snapshot));
  const std::lock_guard lock(mutex_);
  latest_.swap(other);  // The old snapshot is freed after the lock is released.
  published_.notify_all();
}

Site::SnapshotPtr Site::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

// Returns a snapshot of this interval, or null if the loop has stalled.
Site::SnapshotPtr Site::await_snapshot(Time now) {
  std::unique_lock lock(mutex_);
  const Duration until_stale = status_->stale_after() - now;
  if (until_stale < Duration{}) return nullptr;
  const auto is_current = [this, began = status_->taken] { return latest_->taken >= began; };
  if (is_current()) return latest_;
  ++waiting_;
  wake_loop_();
  const bool came =
      published_.wait_for(lock, std::min(until_stale, kMaxWaitForSnapshot), is_current);
  --waiting_;
  return came ? latest_ : nullptr;
}

std::string Site::render(Route route, const Snapshot& snapshot) const {
  if (route == Route::metrics) return render_metrics(snapshot);
  if (route == Route::snapshot) return render_json(snapshot);
  if (route == Route::incidents) return render_incidents(snapshot);
  return render_status_page(snapshot, telemetry_path_);
}

Response Site::serve(Route route, std::string_view content_type, Time now, bool gzipped) {
  SnapshotPtr snapshot = await_snapshot(now);
  const std::lock_guard lock(rendering_);
  const auto body_of = [&](const Snapshot& shown) {
    std::string text = render(route, shown);
    return std::make_shared<const std::string>(gzipped ? gzip(text) : std::move(text));
  };
  if (!snapshot) return {200, content_type, body_of(status()->without_measurements()), gzipped};
  // A request that has had to wait for its turn may find pages that are newer than it needs.
  const bool is_newer = rendered_ != snapshot && rendered_->taken <= snapshot->taken;
  if (is_newer) pages_.clear();
  auto& body = pages_[{route, gzipped}];
  // glibc keeps some of what a thread has freed until the thread ends. Spread over all of the web
  // server's threads, that would hold on to the heap's largest size.
  if (!body) {
    body = std::async([&] {
             if (is_newer) rendered_ = std::move(snapshot);
             return body_of(*rendered_);
           }).get();
  }
  return {200, content_type, body, gzipped};
}

Response Site::respond(std::string_view method, std::string_view path, Time now, bool accepts_gzip,
                       const std::string& workload) {
  if (method != "GET" && method != "HEAD") return plain(405, "only GET and HEAD are served");
  if (path == telemetry_path_) {
    return serve(Route::metrics, "text/plain; version=0.0.4; charset=utf-8", now, accepts_gzip);
  }
  if (path == "/api/v1/snapshot")
    return serve(Route::snapshot, "application/json", now, accepts_gzip);
  if (path == "/api/v1/incidents")
    return serve(Route::incidents, "application/json", now, accepts_gzip);
  if (path == "/api/v1/explain" && explain_) {
    const SnapshotPtr snapshot = await_snapshot(now);
    return snapshot ? explain_(*snapshot, workload) : plain(503, kStalled.text());
  }
  if (path == "/") return serve(Route::status_page, "text/html; charset=utf-8", now, accepts_gzip);
  const SnapshotPtr latest = status();
  const bool stalled = now > latest->stale_after();
  if (path == "/-/healthy") return stalled ? plain(503, kStalled.text()) : plain(200, "healthy");
  const std::optional<Error> not_ready = stalled ? kStalled : latest->not_ready;
  if (path == "/-/ready") return not_ready ? plain(503, not_ready->text()) : plain(200, "ready");
  return plain(404, "not found; the metrics are at " + telemetry_path_);
}

}  // namespace llc
