#include "transports/threads/thread_pool.hpp"

#include <atomic>
#include <future>
#include <latch>
#include <mutex>
#include <set>
#include <stdexcept>
#include <thread>

#include "tests/support/test.hpp"

using troupe::transports::thread_pool;

CAF_TEST(blocked tasks get threads of their own up to the limit) {
  thread_pool pool{3};
  std::latch together{3};
  std::mutex mutex;
  std::set<std::thread::id> threads;
  for (int n = 0; n < 30; ++n) {
    pool.post([&, n] {
      if (n < 3) together.arrive_and_wait();
      const std::lock_guard lock{mutex};
      if (troupe::transports::on_runtime_thread()) threads.insert(std::this_thread::get_id());
    });
  }
  pool.stop();
  CAF_CHECK_EQUAL(threads.size(), 3U);
}

CAF_TEST(an exception ends only its task) {
  thread_pool pool{1};
  bool ran = false;
  pool.post([] { throw std::runtime_error("on purpose"); });
  pool.post([&] { ran = true; });
  pool.stop();
  CAF_CHECK(ran);
}

CAF_TEST(stop runs what tasks post and then refuses without taking the task) {
  thread_pool pool{2};
  std::atomic<int> runs = 0;
  std::function<void()> chain = [&] {
    if (++runs < 100) pool.post(std::function{chain});
  };
  pool.post(std::function{chain});
  pool.stop();
  CAF_CHECK_EQUAL(runs.load(), 100);
  const auto offer = [&] { return pool.post(std::move(chain)); };
  CAF_CHECK(!offer());
  CAF_CHECK(chain != nullptr);
}

CAF_TEST(a task on the only thread can destroy its pool) {
  auto pool = std::make_unique<thread_pool>(1);
  std::promise<int> runs_at_destruction;
  auto ended = runs_at_destruction.get_future();
  int runs = 0;
  pool->post([&, done = std::make_shared<std::promise<int>>(std::move(runs_at_destruction))] {
    pool->post([&] { ++runs; });
    pool.reset();
    done->set_value(runs);
  });
  CAF_CHECK_EQUAL(ended.get(), 1);
}

CAF_TEST(two tasks can stop their pool at once) {
  thread_pool pool{2};
  std::latch together{2};
  std::atomic<int> returned = 0;
  for (int n = 0; n < 2; ++n) {
    pool.post([&] {
      together.arrive_and_wait();
      pool.stop();
      ++returned;
    });
  }
  pool.stop();
  CAF_CHECK_EQUAL(returned.load(), 2);
}
