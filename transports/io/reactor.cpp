#include "transports/io/reactor.hpp"

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include "transports/threads/runtime_thread.hpp"

namespace troupe::transports {
namespace {

namespace asio = boost::asio;

/// After this many tasks in a row, pipes and timers get their turn.
constexpr int tasks_per_turn = 128;

thread_local const void* current_reactor = nullptr;

}  // namespace

// Tasks have a queue of their own, because each step through Asio's queue costs a lock and an
// `epoll_wait`, and one tool call takes several steps.
struct reactor::impl {
  std::mutex mutex;
  /// Tasks from other threads.
  std::vector<std::function<void()>> inbox;
  std::atomic<bool> inbox_filled{false};
  bool accepting = true;

  /// Touched only by the reactor's thread.
  std::deque<std::function<void()>> ready;
  bool running = true;
  bool turn_requested = false;

  std::optional<asio::io_context> context{std::in_place, 1};
  std::once_flag stop_once;
  std::thread thread;

  void collect_inbox() {
    if (!inbox_filled.load(std::memory_order_acquire)) return;
    const std::lock_guard lock{mutex};
    for (auto& task : inbox) ready.push_back(std::move(task));
    inbox.clear();
    inbox_filled.store(false, std::memory_order_relaxed);
  }

  void post_from_other_thread(std::function<void()>& task, bool is_last) {
    // Held while waking, so that `stop` cannot return and free the context meanwhile.
    const std::lock_guard lock{mutex};
    if (!accepting) return;
    accepting = !is_last;
    inbox.push_back(std::move(task));
    if (!inbox_filled.exchange(true, std::memory_order_release)) asio::post(*context, [] {});
  }

  void run_turn() {
    collect_inbox();
    for (int count = 0; running && !ready.empty(); ++count) {
      if (count == tasks_per_turn) {
        if (!std::exchange(turn_requested, true)) {
          asio::post(*context, [this] { turn_requested = false; });
        }
        return;
      }
      const auto task = std::move(ready.front());
      ready.pop_front();
      task();
    }
  }

  void run() {
    current_reactor = this;
    const auto keep_waiting = asio::make_work_guard(*context);
    while (running && context->run_one() != 0) run_turn();
    ready.clear();
  }
};

reactor::reactor() : impl_(std::make_unique<impl>()) {
  // Asio opens its descriptors for the first I/O object. Later, none might be left for it.
  const asio::steady_timer first_object{*impl_->context};
  impl_->thread = start_runtime_thread("troupe-reactor", [state = impl_.get()] { state->run(); });
}

reactor::~reactor() {
  stop();
  // Unfinished waits own objects that may call `post` as they are destroyed.
  impl_->context.reset();
}

void reactor::post(std::function<void()> task) {
  if (!on_own_thread()) return impl_->post_from_other_thread(task, false);
  if (!impl_->running) return;
  impl_->collect_inbox();  // Other threads' tasks were posted first.
  impl_->ready.push_back(std::move(task));
}

void reactor::post_after_io(std::function<void()> task) {
  asio::post(*impl_->context, std::move(task));
}

bool reactor::on_own_thread() const {
  return current_reactor == impl_.get();
}

void reactor::stop() {
  std::call_once(impl_->stop_once, [state = impl_.get()] {
    std::function<void()> last = [state] { state->running = false; };
    state->post_from_other_thread(last, true);
    state->thread.join();
  });
}

asio::io_context& reactor::context() {
  return *impl_->context;
}

}  // namespace troupe::transports
