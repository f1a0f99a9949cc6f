#pragma once

#include <span>
#include <string>

#include "base/result.h"

namespace llc {

// The three ways to change a resctrl tree. Each returns 0 or an errno.
class ResctrlWrites {
 public:
  virtual ~ResctrlWrites() = default;
  virtual int make_group(const std::string& folder);
  virtual int remove_group(const std::string& folder);
  virtual int move_thread(const std::string& tasks_file, int thread);
};

// The monitoring groups that are ours, one per slot. It changes no other group, and takes a thread
// only from the default group, since writing a thread's id silently steals it.
class ManagedGroups {
 public:
  ManagedGroups(std::string root, ResctrlWrites& writes)
      : root_(std::move(root)), writes_(writes) {}

  // Makes the slot's group hold those of `threads` that nobody else monitors, and no others; if
  // that is none, there is no group. Fails with ENOSPC or EBUSY when no monitoring id is free, and
  // with EEXIST when all the threads are someone else's.
  Result<> assign(std::size_t slot, std::span<const int> threads);

  // Also those that a crash has left.
  void release_all();

 private:
  std::string root_;
  ResctrlWrites& writes_;
};

}  // namespace llc
