#pragma once

#include <csignal>
#include <functional>
#include <initializer_list>
#include <unordered_map>

#include "base/duration.h"
#include "base/fd.h"

namespace llc {

// Holds the signals back from this thread, and from those that it starts.
sigset_t block_signals(std::initializer_list<int> signals);

// Waits for descriptors, signals and a deadline, all on one thread.
class EventLoop {
 public:
  EventLoop();

  // `on_ready` is called once each time that `fd` gets something new.
  void watch(int fd, std::function<void()> on_ready);
  void forget(int fd);

  // Blocks the signals and hands them to `on_signal`. Call it once, before any thread starts.
  void watch_signals(std::initializer_list<int> signals, std::function<void(int)> on_signal);

  // Calls the watchers until the deadline. False if one of them has called stop().
  bool run_until(Time deadline);
  void stop() { stopped_ = true; }

 private:
  Fd epoll_;
  Fd signals_;
  std::unordered_map<int, std::function<void()>> watchers_;
  bool stopped_ = false;
};

}  // namespace llc
