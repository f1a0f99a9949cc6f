#include "llc/refresher.h"

#include <fmt/core.h>
#include <sys/prctl.h>

#include <condition_variable>
#include <csignal>
#include <future>
#include <mutex>

#include "base/text.h"
#include "resctrl/tree.h"

namespace llc {
namespace {

constexpr unsigned kMaxRate = 1'000'000;

// A new thread inherits this mask, so none of the program's signals is ever handled on ours.
class AllSignalsBlocked {
 public:
  AllSignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  ~AllSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

// The caller may be a real-time thread that spins on a CPU of its own. Ours inherits neither.
Result<> place_thread(pthread_t thread, int cpu) {
  const sched_param ordinary{};
  pthread_setschedparam(thread, SCHED_OTHER, &ordinary);
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  for (int each = 0; each < CPU_SETSIZE; ++each) {
    if (cpu == LLC_ANY_CPU || cpu == each) CPU_SET(each, &cpus);
  }
  if (pthread_setaffinity_np(thread, sizeof cpus, &cpus) == 0) return {};
  return fail(fmt::format("cannot run a thread on CPU {}", cpu),
              "Choose an online CPU that this process may use, or LLC_ANY_CPU");
}

}  // namespace

Refresher::Refresher(const std::string& group_folder)
    : cache_ids_(monitored_caches(group_folder)), latest_(cache_ids_.size()) {
  for (const int id : cache_ids_) {
    caches_.push_back({{group_folder, id, kOccupancy},
                       {group_folder, id, kAllTraffic},
                       {group_folder, id, kLocalTraffic}});
  }
  refresh();
}

void Refresher::refresh() {
  for (std::size_t i = 0; i < caches_.size(); ++i) {
    Cache& cache = caches_[i];
    const Time now = Clock::now();
    latest_[i].store({cache.occupancy.read().value_or(LLC_UNAVAILABLE),
                      cache.all.read(now).value_or(LLC_UNAVAILABLE),
                      cache.local.read(now).value_or(LLC_UNAVAILABLE),
                      static_cast<std::uint64_t>(now.time_since_epoch().count())});
  }
}

void Refresher::run(const std::stop_token& stop, Duration period) {
  prctl(PR_SET_NAME, "llc-refresher");
  prctl(PR_SET_TIMERSLACK, 1);
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleeper;
  for (Time due = Clock::now() + period; !stop.stop_requested();
       due = std::max(due + period, Clock::now())) {
    sleeper.wait_until(lock, stop, due, [] { return false; });
    refresh();
  }
}

Result<std::unique_ptr<Refresher>> Refresher::start(const std::string& group_folder, unsigned rate,
                                                    int cpu) {
  if (rate == 0 || rate > kMaxRate) {
    return fail(fmt::format("expected a rate from 1 to {} a second, not {}", kMaxRate, rate));
  }
  auto refresher = std::make_unique<Refresher>(group_folder);
  if (refresher->caches_.empty())
    return fail(printable(group_folder) + " has figures for no cache");
  for (const Cache& cache : refresher->caches_) {
    for (const int error :
         {cache.occupancy.open_error(), cache.all.open_error(), cache.local.open_error()}) {
      if (error == 0) continue;
      return fail(errno_error("cannot open the files of " + printable(group_folder), error).message,
                  "A monitor keeps three files open for each cache");
    }
  }
  std::promise<int> started;
  auto thread_id = started.get_future();
  {
    const AllSignalsBlocked blocked;
    refresher->thread_ = std::jthread([self = refresher.get(), started = std::move(started),
                                       rate](const std::stop_token& stop) mutable {
      started.set_value(gettid());
      self->run(stop, Duration(std::chrono::seconds(1)) / rate);
    });
  }
  TRY(place_thread(refresher->thread_.native_handle(), cpu));
  refresher->thread_id_ = thread_id.get();
  return refresher;
}

}  // namespace llc
