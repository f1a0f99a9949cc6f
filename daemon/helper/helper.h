#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <span>

#include "base/duration.h"
#include "config/web_config.h"
#include "helper/server.h"
#include "perf/open.h"
#include "workloads/container_names.h"
#include "workloads/pod_names.h"

namespace llc {

// The daemon's handle on a child process that keeps the privilege to open events and to read
// protected files, so that the process that parses HTTP need not. The helper ends when this is
// stopped, or the daemon dies.
class Helper {
 public:
  // Call it before any thread starts, and before opening anything that the helper should not have.
  static Result<std::shared_ptr<Helper>> start(const HelperDuties& duties);

  Helper(Fd socket, pid_t pid, HelperDuties duties);
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;
  ~Helper() { stop(); }

  // Ends the process, and waits for that. Every later request fails.
  void stop();

  // Call this after SIGCHLD, to learn whether the helper was the cause.
  bool has_exited();
  pid_t pid() const { return pid_; }

  // From now on, a request fails with EAGAIN if its reply is late. So does every other, at once,
  // until that reply has come. A late read is not lost: to ask again gives its result.
  void limit_waits() { limits_waits_ = true; }
  // The web files are only of use together, so their late reads are kept until this is called.
  void forget_late_web_files();
  // Says so if a reply is still overdue.
  std::optional<Error> problem();

  Result<std::vector<Fd>> open(std::span<const GroupMember> members, int cpu);
  Result<> assign(std::size_t slot, std::span<const int> threads);
  Result<std::string> name_container(ContainerRuntime runtime, const std::string& id);
  Result<std::vector<std::string>> list_logs(LogFolder folder);
  Result<std::string> read_web_file(std::optional<PemRole> role);

 private:
  using Words = std::vector<std::int32_t>;
  struct LateText {
    Result<std::string> text;
    Time came;
  };

  Result<Message> act(const Message& request);
  Result<std::string> read(const Words& request);
  Result<Message> ask(const Message& request, Duration patience);
  bool reply_comes_within(Duration patience) const;
  std::optional<Message> receive();
  bool catch_up();

  std::mutex asking_;  // The web server's threads ask for names too.
  Fd socket_;
  pid_t pid_;
  HelperDuties duties_;
  std::atomic<bool> limits_waits_ = false;
  std::atomic<bool> owes_reply_ = false;
  std::optional<Words> overdue_read_;
  std::map<Words, LateText> late_texts_;  // by their requests
};

}  // namespace llc
