#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <future>
#include <thread>

#include "tests/support/fork.hpp"
#include "tests/support/test.hpp"
#include "tests/support/watchdog.hpp"

using namespace troupe::test;
using namespace std::chrono_literals;

namespace {

/// The signal that ended `child`, or 0.
int fatal_signal(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

[[noreturn]] void hang() {
  for (;;) pause();
}

std::string refusal_to_fork() {
  try {
    const pid_t child = fork_alone(0ms);
    if (child == 0) _exit(0);
    fatal_signal(child);
    return {};
  } catch (const std::runtime_error& refusal) {
    return refusal.what();
  }
}

}  // namespace

CAF_TEST(a test is timed and has no thread but its own) {
  itimerval timer{};
  getitimer(ITIMER_REAL, &timer);
  CAF_CHECK(timer.it_value.tv_sec > 0);
  CAF_CHECK_EQUAL(refusal_to_fork(), "");
}

CAF_TEST(a test that hangs is aborted) {
  const pid_t child = fork_alone();
  if (child == 0) {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    close(STDERR_FILENO);
    const watchdog impatient{1ms};
    hang();
  }
  CAF_CHECK_EQUAL(fatal_signal(child), SIGABRT);
}

CAF_TEST(a child does not outlive its parent) {
  std::array<int, 2> ends{};
  CAF_REQUIRE(pipe(ends.data()) == 0);
  const pid_t parent = fork_alone();
  if (parent == 0) {
    if (fork_alone() == 0) {
      const pid_t self = getpid();
      if (write(ends[1], &self, sizeof self) < 0) _exit(1);
    }
    hang();
  }
  close(ends[1]);
  pid_t child = 0;
  CAF_CHECK(read(ends[0], &child, sizeof child) > 0);
  close(ends[0]);
  kill(parent, SIGKILL);
  CAF_CHECK_EQUAL(fatal_signal(parent), SIGKILL);
  CAF_CHECK(wait_gone(child));
}

CAF_TEST(a fork beside another thread is refused) {
  std::promise<void> done;
  const std::jthread other{[waited = done.get_future()] { waited.wait(); }};
  CHECK_CONTAINS(refusal_to_fork(), "other threads");
  done.set_value();
}
