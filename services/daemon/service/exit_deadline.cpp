#include "services/daemon/service/exit_deadline.hpp"

#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <string_view>

#include "transports/process/keeper_process.hpp"

namespace troupe::daemon {
namespace {

std::atomic<int> status_at_deadline{0};

void exit_at_deadline(int /*signal*/) {
  constexpr std::string_view notice =
      "warning: shutting down took too long, so Troupe ends without waiting for the rest\n";
  if (pollfd room{STDERR_FILENO, POLLOUT, 0}; poll(&room, 1, 0) == 1) {
    [[maybe_unused]] const auto best_effort = write(STDERR_FILENO, notice.data(), notice.size());
  }
  _exit(status_at_deadline);
}

}  // namespace

milliseconds exit_timeout(milliseconds shutdown_grace) {
  // Time to write to the store, and to finish a token refresh that is under way.
  constexpr std::chrono::seconds after_servers{10};
  return transports::keeper_process::stop_timeout(shutdown_grace) + after_servers;
}

void set_exit_deadline(milliseconds shutdown_grace, int status) {
  status_at_deadline = status;
  std::signal(SIGALRM, exit_at_deadline);
  sigset_t only_alarm;
  sigemptyset(&only_alarm);
  sigaddset(&only_alarm, SIGALRM);
  pthread_sigmask(SIG_UNBLOCK, &only_alarm, nullptr);
  alarm(static_cast<unsigned>(exit_timeout(shutdown_grace) / std::chrono::seconds{1}));
}

}  // namespace troupe::daemon
