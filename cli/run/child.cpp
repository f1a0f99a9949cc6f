#include "run/child.h"

#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>

#include "base/text.h"
#include "runtime/stop.h"

namespace llc {
namespace {

[[noreturn]] void exec_when_released(std::vector<std::string> command, int socket) {
  std::vector<char*> words(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
  if (char go = 0; read(socket, &go, 1) == 1) {
    execvp(words.front(), words.data());
    const int code = errno;
    send(socket, &code, sizeof code, MSG_NOSIGNAL);
  }
  _exit(1);
}

}  // namespace

Result<Child> Child::start(const std::vector<std::string>& command) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail_errno("cannot start the command");
  }
  // The signals stay blocked from one command to the next, and the commands must not inherit that.
  static const sigset_t kOriginalMask = block_signals({});
  Child child;
  child.name_ = printable(command.front());
  child.socket_ = Fd(ends[0]);
  const Fd theirs(ends[1]);
  child.pid_ = fork();
  if (child.pid_ < 0) return fail_errno("cannot start the command");
  if (child.pid_ == 0) {
    child.socket_ = Fd();
    restore_broken_pipes();
    pthread_sigmask(SIG_SETMASK, &kOriginalMask, nullptr);
    exec_when_released(command, theirs.get());
  }
  // If SIGCHLD was inherited as ignored, the kernel would discard the command's exit status.
  std::signal(SIGCHLD, SIG_DFL);
  child.signals_ =
      block_signals({SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM});
  return child;
}

Result<> Child::release() {
  send(socket_.get(), "", 1, MSG_NOSIGNAL);
  int code = 0;
  if (read(socket_.get(), &code, sizeof code) > 0) return fail_errno("cannot run " + name_, code);
  return {};
}

bool Child::has_ended() {
  if (int status = 0; !status_ && waitpid(pid_, &status, WNOHANG) != 0) status_ = status;
  return status_.has_value();
}

void Child::forward(const siginfo_t& signal) {
  interrupted_ |= signal.si_signo == SIGINT || signal.si_signo == SIGTERM;
  if (interrupted_) ask_to_stop();
  // The terminal's keys signal a whole process group, which the command may have left.
  const bool is_key =
      signal.si_code == SI_KERNEL && (signal.si_signo == SIGINT || signal.si_signo == SIGQUIT);
  const bool has_arrived = is_key && getpgid(pid_) == getpgrp();
  if (signal.si_signo != SIGCHLD && !has_arrived) kill(pid_, signal.si_signo);
}

int Child::wait() {
  while (!has_ended()) {
    if (siginfo_t signal{}; sigwaitinfo(&signals_, &signal) > 0) forward(signal);
  }
  return *status_;
}

bool Child::poll() {
  const timespec at_once{};
  for (siginfo_t signal{}; !status_ && sigtimedwait(&signals_, &signal, &at_once) > 0;) {
    forward(signal);
  }
  return has_ended() || interrupted_;
}

Fd Child::open_signal_descriptor() const {
  return Fd(signalfd(-1, &signals_, SFD_CLOEXEC | SFD_NONBLOCK));
}

int Child::status_for(const Error& exec_failure) {
  constexpr int kCannotRun = 126;
  constexpr int kNotFound = 127;
  return exec_failure.code == ENOENT ? kNotFound : kCannotRun;
}

int Child::pass_on(int status) {
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  const int signal = WTERMSIG(status);
  // A core dump of this process would overwrite the command's own.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  const sigset_t set = block_signals({signal});
  raise(signal);
  pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
  return 128 + signal;
}

}  // namespace llc
