#include "transports/io/reactor.hpp"

#include <utility>

#include "transports/io/event_loop.hpp"
#include "transports/threads/runtime_thread.hpp"

namespace troupe::transports {

reactor::reactor() : loop_(std::make_unique<event_loop>()) {
  loop_->thread = start_runtime_thread("troupe-reactor", [state = loop_.get()] { state->run(); });
}

reactor::~reactor() {
  stop();
  // Unfinished waits own objects that may call `post` as they are destroyed.
  loop_->drop_tasks();
}

void reactor::post(std::function<void()> task) {
  if (!on_own_thread()) return loop_->post_from_other_thread(task, false);
  if (!loop_->running) return;
  loop_->collect_inbox();  // Other threads' tasks were posted first.
  loop_->ready.push_back(std::move(task));
}

void reactor::post_after_io(std::function<void()> task) {
  loop_->after_io.push_back(std::move(task));
}

void reactor::post_bulk(std::function<void()> task) {
  if (loop_->running) loop_->bulk.push_back(std::move(task));
}

bool reactor::has_bulk_tasks() const {
  return !loop_->bulk.empty();
}

bool reactor::on_own_thread() const {
  return current_event_loop == loop_.get();
}

void reactor::stop() {
  std::call_once(loop_->stop_once, [state = loop_.get()] {
    std::function<void()> last = [state] { state->running = false; };
    state->post_from_other_thread(last, true);
    state->thread.join();
  });
}

}  // namespace troupe::transports
