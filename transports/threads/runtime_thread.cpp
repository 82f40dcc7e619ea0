#include "transports/threads/runtime_thread.hpp"

#include <pthread.h>

#include <csignal>
#include <utility>

#include "transports/os/processes.hpp"
#include "transports/threads/thread_pool.hpp"

namespace troupe::transports {
namespace {

thread_local bool is_runtime_thread = false;

class signal_block_guard {
 public:
  signal_block_guard() {
    sigset_t all;
    sigfillset(&all);
    // A fault kills the process even when blocked, but then without the host's crash report.
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  ~signal_block_guard() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  signal_block_guard(const signal_block_guard&) = delete;
  signal_block_guard& operator=(const signal_block_guard&) = delete;

 private:
  sigset_t before_{};
};

}  // namespace

std::thread start_runtime_thread(const char* name, std::function<void()> body) {
  const signal_block_guard inherited_by_the_thread;
  return std::thread{[name, body = std::move(body)] {
    is_runtime_thread = true;
    name_this_thread(name);
    body();
  }};
}

bool on_runtime_thread() {
  return is_runtime_thread;
}

}  // namespace troupe::transports
