#include "workloads/processes.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

namespace llc {

TEST(Processes, OneHasExitedWhetherOrNotItsStatusWasCollected) {
  EXPECT_FALSE(process_has_exited(getpid()));
  EXPECT_FALSE(process_has_exited(0));  // This is the idle task.
  const pid_t child = fork();
  if (child == 0) _exit(0);
  siginfo_t status{};
  ASSERT_EQ(waitid(P_PID, child, &status, WEXITED | WNOWAIT), 0);
  EXPECT_TRUE(process_has_exited(child));
  waitpid(child, nullptr, 0);
  EXPECT_TRUE(process_has_exited(child));
}

}  // namespace llc
