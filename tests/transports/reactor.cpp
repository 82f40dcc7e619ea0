#include "transports/io/reactor.hpp"

#include <csignal>
#include <future>
#include <string>
#include <thread>

#include "tests/support/test.hpp"
#include "tests/transports/stdio_fixture.hpp"
#include "transports/threads/thread_pool.hpp"

using namespace troupe;
using test::run_on;
using transports::reactor;
using clock_type = std::chrono::steady_clock;

CAF_TEST(tasks run later and in the order posted from any thread) {
  reactor io;
  std::string order;
  run_on(io, [&] {
    io.post([&] { order += 'b'; });
    std::thread{[&] { io.post([&] { order += 'c'; }); }}.join();
    io.post([&] { order += 'd'; });
    order += 'a';
  });
  io.stop();
  CAF_CHECK_EQUAL(order, "abcd");
}

CAF_TEST(the thread knows itself and takes no signals) {
  reactor io;
  const reactor other;
  bool recognised = false;
  sigset_t blocked{};
  run_on(io, [&] {
    recognised = io.on_own_thread() && !other.on_own_thread() && transports::on_runtime_thread();
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  });
  CAF_CHECK(recognised);
  CAF_CHECK(!io.on_own_thread() && !transports::on_runtime_thread());
  for (const int number : {SIGPIPE, SIGINT, SIGCHLD}) CAF_CHECK(sigismember(&blocked, number));
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  CAF_CHECK(!sigismember(&blocked, SIGINT));
}

CAF_TEST(a replaced or cleared alarm never rings even when it was due) {
  reactor io;
  std::string rung;
  std::promise<void> last;
  run_on(io, [&] {
    io.set_alarm(clock_type::now(), [&] { rung += "cleared"; });
    io.set_alarm(clock_type::time_point::max(), {});
  });
  const auto due = clock_type::now() + milliseconds{5};
  run_on(io, [&] {
    io.set_alarm(clock_type::now(), [&] { rung += "replaced"; });
    io.set_alarm(due, [&] {
      rung += clock_type::now() >= due ? "last" : "early";
      last.set_value();
    });
  });
  last.get_future().wait();
  io.stop();
  CAF_CHECK_EQUAL(rung, "last");
}

CAF_TEST(an endless chain of tasks starves neither alarms nor stop) {
  reactor io;
  const std::function<void()> again = [&] { io.post(again); };
  std::promise<void> rung;
  io.post(again);
  io.post([&] { io.set_alarm(clock_type::now(), [&] { rung.set_value(); }); });
  CAF_CHECK(rung.get_future().wait_for(std::chrono::seconds{60}) == std::future_status::ready);
  io.stop();
}

CAF_TEST(stop runs what was posted and drops the rest) {
  reactor io;
  int runs = 0;
  for (int n = 0; n < 1000; ++n) io.post([&] { ++runs; });
  io.stop();
  const auto captured = std::make_shared<int>();
  io.post([&runs, captured] { ++runs; });
  io.stop();
  CAF_CHECK_EQUAL(runs, 1000);
  CAF_CHECK_EQUAL(captured.use_count(), 1);
}
