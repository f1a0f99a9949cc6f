#pragma once

#include <csignal>
#include <string>
#include <vector>

#include "base/fd.h"
#include "base/result.h"

namespace llc {

// A command that waits before its exec, so that counters can be opened on it first. If this is
// destroyed before release(), the command never runs.
class Child {
 public:
  static Result<Child> start(const std::vector<std::string>& command);

  pid_t pid() const { return pid_; }

  // Lets the command run. If its exec fails, the error carries that errno.
  Result<> release();

  // Forwards signals to the command until it ends. Returns its status, as waitpid() gives it.
  int wait() const;

  // Returns the command's exit status. If a signal ended the command, it ends this process too.
  static int pass_on(int status);

 private:
  pid_t pid_ = 0;
  std::string name_;
  Fd socket_;
  sigset_t signals_{};
};

}  // namespace llc
