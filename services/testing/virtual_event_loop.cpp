#include "services/testing/virtual_event_loop.hpp"

#include <algorithm>
#include <stdexcept>

#include "actors/runtime/spawn.hpp"

namespace troupe::services {

using std::chrono::nanoseconds;

virtual_event_loop::virtual_event_loop(testing::simulation_options options)
    : options_(options), actors_(std::in_place, [](caf::actor_system_config& setup) {
        actors::add_message_types(setup);
      }) {}

void virtual_event_loop::post_after(nanoseconds delay, std::function<void()> job) {
  const std::lock_guard lock{tasks_mutex_};
  tasks_.emplace(now() + delay, std::move(job));
}

bool virtual_event_loop::wait(const std::function<bool()>& done, nanoseconds limit) {
  if (done()) return true;
  if (limit > longest_duration) limit = no_limit;
  if (task_thread::is_current()) {
    if (limit != no_limit) post_after(limit, [] {});
    task_thread::suspend_until([&, began = now()] { return done() || now() - began >= limit; });
    return done();
  }
  const std::lock_guard lock{driver_};
  if (!actors_) return done();
  if (limit != no_limit) {
    const auto deadline = now() + limit;
    if (run_until(done, deadline)) return true;
    move_clock(deadline);
    return false;
  }
  if (run_until(done, now() + to_virtual_duration(options_.max_wait))) return true;
  throw std::logic_error(
      std::string{"this wait would never end: the simulation has nothing left to do"} +
      (next_timer() == no_limit
           ? ""
           : " within its max_wait of " + std::to_string(options_.max_wait.count()) + " ms") +
      "; is an approval or a question unanswered, or a call hanging with no timeout?");
}

bool virtual_event_loop::run_until(const std::function<bool()>& done, nanoseconds deadline) {
  while (!done()) {
    if (actors_.value().run_one() || resume_task() || start_task()) continue;
    const auto next = next_timer();
    if (next > deadline) return false;
    move_clock(next);
  }
  return true;
}

bool virtual_event_loop::resume_task() {
  const auto found = std::ranges::find_if(threads_, &task_thread::can_resume);
  if (found == threads_.end()) return false;
  found->resume(options_.block_limit);
  return true;
}

bool virtual_event_loop::start_task() {
  std::unique_lock lock{tasks_mutex_};
  if (tasks_.empty() || tasks_.begin()->first > now()) return false;
  auto job = std::move(tasks_.extract(tasks_.begin()).mapped());
  lock.unlock();
  const auto idle = std::ranges::find_if(threads_, &task_thread::is_idle);
  auto& thread = idle != threads_.end() ? *idle : threads_.emplace_back();
  thread.assign(std::move(job));
  thread.resume(options_.block_limit);
  return true;
}

nanoseconds virtual_event_loop::next_timer() {
  const auto alarm = actors_.value().next_timer();
  const auto next = alarm == decltype(alarm)::max() ? no_limit : alarm - began_;
  const std::lock_guard lock{tasks_mutex_};
  return tasks_.empty() ? next : std::min(next, tasks_.begin()->first);
}

void virtual_event_loop::move_clock(nanoseconds to) {
  now_ = std::max(now(), to);
  actors_.value().move_clock(began_ + now());
}

void virtual_event_loop::stop() {
  run_until_idle();
  const std::lock_guard lock{driver_};
  threads_.clear();
  actors_.reset();
}

}  // namespace troupe::services
