#include "transports/os/private_fd_table.hpp"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <exception>
#include <system_error>

#include "transports/threads/runtime_thread.hpp"

namespace troupe::transports {
namespace {

/// Copies descriptors of the process into this thread's empty table. It stops at the first failure.
std::vector<int> fetch_descriptors(const std::vector<int>& wanted) {
  // The pidfd stands for the main thread, which still has the process's table.
  const auto process = syscall(SYS_pidfd_open, getpid(), 0);
  std::vector<int> copies;
  for (const int descriptor : wanted) {
    const auto copy = syscall(SYS_pidfd_getfd, process, descriptor, 0);
    if (copy < 0) break;
    copies.push_back(static_cast<int>(copy));
  }
  return copies;
}

}  // namespace

bool run_with_private_fd_table(const std::vector<int>& descriptors,
                               const std::function<void(const std::vector<int>&)>& work) {
  // A filter on system calls may answer `pidfd_getfd` by killing the process.
  if (prctl(PR_GET_SECCOMP) != 0) return false;
  bool has_run = false;
  std::exception_ptr thrown;
  const auto body = [&] {
    if (close_range(0, UINT_MAX, CLOSE_RANGE_UNSHARE) != 0) return;
    try {
      const auto copies = fetch_descriptors(descriptors);
      has_run = copies.size() == descriptors.size();
      if (has_run) work(copies);
    } catch (...) {
      thrown = std::current_exception();
    }
    // The thread's end would close them only after the join.
    close_range(0, UINT_MAX, 0);
  };
  try {
    start_runtime_thread("troupe-spawn", body).join();
  } catch (const std::system_error&) {
    return false;
  }
  if (thrown) std::rethrow_exception(thrown);
  return has_run;
}

}  // namespace troupe::transports
