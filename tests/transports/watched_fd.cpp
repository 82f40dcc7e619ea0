#include "transports/io/watched_fd.hpp"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <array>
#include <future>

#include "tests/support/test.hpp"
#include "tests/transports/stdio_fixture.hpp"

using namespace troupe;
using transports::unique_fd;
using transports::watched_fd;

CAF_TEST(an event for a closed descriptor reaches neither it nor its successor) {
  transports::reactor io;
  std::array<watched_fd, 2> ready;
  watched_fd successor;
  int first_calls = 0;
  std::promise<void> replaced;
  std::promise<bool> had_data;
  test::run_on(io, [&] {
    for (const int own : {0, 1}) {
      ready[own].open(io, unique_fd{eventfd(1, EFD_CLOEXEC)});
      ready[own].when(watched_fd::event::readable, [&, own] {
        ++first_calls;
        ready[1 - own].close();
        successor.open(io, unique_fd{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)});
        successor.when_certain(watched_fd::event::readable, [&] {
          eventfd_t count = 0;
          had_data.set_value(eventfd_read(successor.get(), &count) == 0);
        });
        // This comes after the events that were already collected.
        io.post_after_io([&] { replaced.set_value(); });
      });
    }
  });
  replaced.get_future().wait();
  test::run_on(io, [&] { eventfd_write(successor.get(), 1); });
  CAF_CHECK(had_data.get_future().get());
  io.stop();
  CAF_CHECK_EQUAL(first_calls, 1);
}

CAF_TEST(watching a copy of a socket leaves the original blocking) {
  std::array<int, 2> ends{};
  CAF_REQUIRE_EQUAL(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), 0);
  const unique_fd original{ends[0]};
  const unique_fd other_end{ends[1]};
  transports::reactor io;
  watched_fd copy;
  std::promise<void> writable;
  test::run_on(io, [&] {
    copy.open(io, unique_fd{fcntl(original.get(), F_DUPFD_CLOEXEC, 0)});
    copy.when(watched_fd::event::writable, [&] { writable.set_value(); });
  });
  writable.get_future().wait();
  io.stop();
  CAF_CHECK_EQUAL(fcntl(original.get(), F_GETFL) & O_NONBLOCK, 0);
}
