#include "transports/io/reactor.hpp"

#include <csignal>
#include <future>
#include <string>
#include <thread>

#include "tests/support/test.hpp"
#include "tests/transports/stdio_fixture.hpp"
#include "transports/io/timer.hpp"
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

CAF_TEST(a replaced or cancelled timer never runs even when it was due) {
  reactor io;
  transports::timer alarm{io};
  std::string rung;
  std::promise<void> last;
  run_on(io, [&] {
    alarm.set(clock_type::now(), [&] { rung += "cleared"; });
    alarm.cancel();
  });
  const auto due = clock_type::now() + milliseconds{5};
  run_on(io, [&] {
    alarm.set(clock_type::now(), [&] { rung += "replaced"; });
    alarm.set(due, [&] {
      rung += clock_type::now() >= due ? "last" : "early";
      last.set_value();
    });
  });
  last.get_future().wait();
  io.stop();
  CAF_CHECK_EQUAL(rung, "last");
}

CAF_TEST(a timer can be brought forward and its task may destroy it) {
  reactor io;
  auto alarm = std::make_unique<transports::timer>(io);
  std::promise<void> rung;
  run_on(io, [&] {
    alarm->set_in(std::chrono::hours{1}, [] {});
    alarm->set_in(milliseconds{1}, [&] {
      alarm.reset();
      rung.set_value();
    });
  });
  CAF_CHECK(rung.get_future().wait_for(std::chrono::seconds{60}) == std::future_status::ready);
  io.stop();
}

CAF_TEST(a timer that its own task keeps alive goes with the reactor) {
  std::weak_ptr<transports::timer> watched;
  {
    reactor io;
    run_on(io, [&] {
      const auto alarm = std::make_shared<transports::timer>(io);
      alarm->set_in(std::chrono::hours{1}, [alarm] {});
      watched = alarm;
    });
    CAF_CHECK(!watched.expired());
  }
  CAF_CHECK(watched.expired());
}

CAF_TEST(an endless chain of tasks starves neither timers nor stop) {
  reactor io;
  transports::timer alarm{io};
  const std::function<void()> again = [&] { io.post(again); };
  std::promise<void> rung;
  io.post(again);
  io.post([&] { alarm.set(clock_type::now(), [&] { rung.set_value(); }); });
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
