#include "tests/support/fork.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <iterator>
#include <stdexcept>
#include <system_error>
#include <thread>

namespace troupe::test {
namespace {

bool has_other_threads() {
  return std::distance(std::filesystem::directory_iterator{"/proc/self/task"}, {}) > 1;
}

}  // namespace

pid_t fork_alone(std::chrono::milliseconds timeout) {
  // A thread stays listed for a moment after it was joined.
  for (const deadline limit{timeout}; has_other_threads(); std::this_thread::yield())
    if (limit.left_ms() == 0) throw std::runtime_error("cannot fork while other threads run");
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (child == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)) _exit(1);
  return child;
}

}  // namespace troupe::test
