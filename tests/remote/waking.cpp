#include <sys/eventfd.h>

#include <atomic>
#include <optional>

#include "tests/support/counter.hpp"
#include "tests/support/test.hpp"
#include "transports/io/reactor.hpp"
#include "transports/remote/suspend_monitor.hpp"

CAF_TEST(a jump of the clock is a waking only if the machine has slept) {
  using namespace troupe::transports;
  CAF_CHECK(static_cast<bool>(suspend_clocks::of_machine().clock_jumps));
  const int jumps = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  std::atomic<int> asleep{100};
  troupe::test::counter looks;
  troupe::test::counter steps;
  int wakings = 0;
  std::optional<suspend_monitor> watch;
  reactor io;
  const auto time_asleep = [&] {
    const std::chrono::seconds now{asleep.load()};
    looks.add();
    return now;
  };
  io.post([&] {
    watch.emplace(
        io, [&] { ++wakings; }, suspend_clocks{unique_fd{jumps}, time_asleep});
  });
  CAF_REQUIRE(looks.reaches(1));
  const auto wakings_after_jump = [&](int slept) {
    const int step = steps.count() + 1;
    const int look = looks.count() + 1;
    asleep += slept;
    eventfd_write(jumps, 1);
    CAF_CHECK(looks.reaches(look));
    io.post([&] { steps.add(); });
    CAF_CHECK(steps.reaches(step));
    return wakings;
  };
  CAF_CHECK_EQUAL(wakings_after_jump(0), 0);
  CAF_CHECK_EQUAL(wakings_after_jump(1), 0);
  CAF_CHECK_EQUAL(wakings_after_jump(600), 1);
  CAF_CHECK_EQUAL(wakings_after_jump(0), 1);
  io.post([&] { watch.reset(); });
  io.stop();
}
