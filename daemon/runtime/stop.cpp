#include "runtime/stop.h"

#include <sys/signalfd.h>

#include <atomic>

namespace llc {
namespace {

std::atomic<bool> signal_was_taken{false};

sighandler_t inherited_for_sigpipe = SIG_DFL;

}  // namespace

sigset_t block_signals(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  return set;
}

Result<Fd> watch_stop_signals() {
  const sigset_t signals = block_signals({SIGINT, SIGTERM});
  Fd fd(signalfd(-1, &signals, SFD_CLOEXEC));
  if (!fd) return fail_errno("cannot watch for signals");
  return fd;
}

bool is_asked_to_stop() {
  sigset_t pending;
  sigpending(&pending);
  return signal_was_taken || sigismember(&pending, SIGINT) == 1 ||
         sigismember(&pending, SIGTERM) == 1;
}

void ask_to_stop() { signal_was_taken = true; }

void unblock_stop_signals() {
  const sigset_t signals = block_signals({SIGINT, SIGTERM});
  const timespec at_once{};
  while (sigtimedwait(&signals, nullptr, &at_once) > 0) ask_to_stop();
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

void ignore_broken_pipes() { inherited_for_sigpipe = std::signal(SIGPIPE, SIG_IGN); }
void restore_broken_pipes() { std::signal(SIGPIPE, inherited_for_sigpipe); }

}  // namespace llc
