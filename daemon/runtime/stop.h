#pragma once

#include <csignal>
#include <initializer_list>

#include "base/fd.h"
#include "base/result.h"

// SIGINT and SIGTERM ask the process to stop. They are blocked and left pending, so that any thread
// can see the request at any time.
namespace llc {

// Blocks the signals in this thread, and in the threads that it starts afterwards.
sigset_t block_signals(std::initializer_list<int> signals);

// Blocks the two signals, and returns a descriptor that is readable once one of them has come.
Result<Fd> watch_stop_signals();

bool is_asked_to_stop();

// Whoever must take one of the signals calls this, so that the request stands.
void ask_to_stop();

// From now on, a further signal ends the process at once.
void unblock_stop_signals();

// Makes a write without a reader fail, instead of ending the process. A child that is about to run
// a command restores what this process was started with.
void ignore_broken_pipes();
void restore_broken_pipes();

}  // namespace llc
