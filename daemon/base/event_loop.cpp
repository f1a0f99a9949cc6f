#include "base/event_loop.h"

#include <sys/epoll.h>
#include <sys/signalfd.h>

#include <algorithm>
#include <array>

namespace llc {

sigset_t block_signals(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  return set;
}

EventLoop::EventLoop() : epoll_(epoll_create1(EPOLL_CLOEXEC)) {}

void EventLoop::watch(int fd, std::function<void()> on_ready) {
  epoll_event event{.events = EPOLLIN | EPOLLET, .data = {.fd = fd}};
  epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, fd, &event);
  watchers_[fd] = std::move(on_ready);
}

void EventLoop::forget(int fd) {
  epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, fd, nullptr);
  watchers_.erase(fd);
}

void EventLoop::watch_signals(std::initializer_list<int> signals,
                              std::function<void(int)> on_signal) {
  const sigset_t set = block_signals(signals);
  signals_ = Fd(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
  watch(signals_.get(), [this, on_signal = std::move(on_signal)] {
    signalfd_siginfo info{};
    while (read(signals_.get(), &info, sizeof info) > 0) {
      on_signal(static_cast<int>(info.ssi_signo));
    }
  });
}

bool EventLoop::run_until(Time deadline) {
  std::array<epoll_event, 64> ready{};
  do {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    const int count = epoll_wait(epoll_.get(), ready.data(), ready.size(),
                                 static_cast<int>(std::max<long>(left.count(), 0)));
    for (int i = 0; i < count; ++i) {
      const auto watcher = watchers_.find(ready[i].data.fd);
      if (watcher != watchers_.end()) watcher->second();
    }
  } while (!stopped_ && Clock::now() < deadline);
  return !stopped_;
}

}  // namespace llc
