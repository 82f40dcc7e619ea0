// Awaits Troupe's operations in a coroutine, which resumes on the program's own event loop.
// usage: example-coroutine_host PATH/TO/example-in_process_server

#include <condition_variable>
#include <coroutine>
#include <deque>
#include <exception>
#include <functional>
#include <iostream>
#include <mutex>

#include <troupe/troupe.hpp>

namespace {

/// Stands in for your event loop.
class event_loop {
 public:
  void post(std::function<void()> task) {
    const std::lock_guard lock{mutex_};
    tasks_.push_back(std::move(task));
    posted_.notify_one();
  }

  void run_one() {
    std::unique_lock lock{mutex_};
    posted_.wait(lock, [this] { return !tasks_.empty(); });
    const auto task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
  }

 private:
  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::function<void()>> tasks_;
};

/// Stands in for your coroutine type.
struct detached {
  struct promise_type {
    detached get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
};

detached count(troupe::host& host, bool& done) {
  // Name each operation first: g++ 12 mishandles a temporary struct inside a `co_await`.
  const auto ready = host.wait_ready();
  (co_await ready).value();
  const auto scope = host.main_scope();

  // Both calls are under way before either is awaited.
  const auto first = scope.call("mcp__counter__add", {{"amount", 40}});
  const auto second = scope.call("mcp__counter__add", {{"amount", 2}});
  (co_await first).value();
  (co_await second).value();

  const auto total = scope.call("mcp__counter__total", {});
  std::cout << "total: " << (co_await total)->text() << '\n';
  done = true;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  event_loop loop;
  troupe::host host{{.servers = {{.name = "counter", .command = argv[1], .args = {"--stdio"}}}},
                    {.executor = [&](std::function<void()> task) { loop.post(std::move(task)); }}};

  bool done = false;
  count(host, done);
  while (!done) loop.run_one();  // NOLINT(bugprone-infinite-loop): the coroutine sets it.
}
