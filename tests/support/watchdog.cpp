#include "tests/support/watchdog.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string>
#include <string_view>

namespace troupe::test {
namespace {

std::chrono::seconds time_for_a_test() {
  const char* given = std::getenv("TROUPE_TEST_SECONDS");
  return std::chrono::seconds{given != nullptr ? std::stoi(given) : 120};
}

void give_up(int /*signal*/) {
  constexpr std::string_view why = "error: the test did not finish in time\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, why.data(), why.size());
  std::abort();
}

void set_timer(std::chrono::milliseconds from_now) {
  const itimerval timer{
      .it_interval = {},
      .it_value = {.tv_sec = from_now.count() / 1000, .tv_usec = from_now.count() % 1000 * 1000}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

}  // namespace

watchdog::watchdog() : watchdog(time_for_a_test()) {}

watchdog::watchdog(std::chrono::milliseconds allowed) {
  std::signal(SIGALRM, give_up);
  set_timer(allowed);
}

watchdog::~watchdog() {
  set_timer({});
}

}  // namespace troupe::test
