// Which event comes next, and how time passes.

#include <algorithm>
#include <array>

#include "tests/simulation/world.hpp"

namespace troupe::simulation {
namespace {

/// The sources of events that follow the actors, in `world::step`. Processes come last.
enum other_source : std::uint8_t { pool, executor, person, timer, first_process };

}  // namespace

/// Lets one thing happen, unless only slow sources were drawn. False if nothing can.
bool world::step(bool may_stall) {
  if (record_.has_failed()) return false;
  const auto actors = control_.runnable_actors();
  std::array<std::size_t, 64> others;
  std::size_t count = 0;
  if (!control_.blocking_work().empty()) others[count++] = pool;
  if (!control_.callbacks().empty()) others[count++] = executor;
  if (!replies_.empty()) others[count++] = person;
  if (control_.until_next_timer().count() <= 0) others[count++] = timer;
  for (std::size_t index = 0; index < processes_.size() && count < others.size(); ++index)
    if (processes_[index]->can_step()) others[count++] = first_process + index;
  if (actors + count == 0) return false;

  // An even draw would hardly ever let one message wait for a long chain of others.
  std::size_t chosen = 0;
  for (int draws = 1;; ++draws) {
    chosen = roll_.below(actors + count);
    if (slow_sources_ == 0 || (!may_stall && (draws == 4 || actors + count == 1))) break;
    const auto bit = chosen < actors ? 63 - control_.id_of(chosen) % 48 : others[chosen - actors];
    if ((slow_sources_ >> bit % 64 & 1) == 0) break;
    if (draws == 4) return true;
  }

  ++events_;
  if (chosen < actors) {
    run_actor(chosen);
  } else if (const auto source = others[chosen - actors]; source == pool) {
    run_task(control_.blocking_work(), false, "a pool runs a task");
  } else if (source == executor) {
    run_task(control_.callbacks(), true, "the host runs a callback");
  } else if (source == person) {
    run_task(replies_, false, "the host answers a question");
  } else if (source == timer) {
    record_.note("a timer rings");
    control_.ring_next_timer();
  } else {
    processes_[source - first_process]->step();
  }
  return true;
}

void world::run_actor(std::size_t runnable) {
  if (record_.is_tracing())
    record_.note("actor ", control_.id_of(runnable), " handles ", control_.next_mail_of(runnable));
  if (const auto thrown = control_.run_actor(runnable))
    record_.require(false, "actor ", control_.running_actor(), " threw ", *thrown);
  around_.calls.collect_answers();
  if (shutdown_ && !has_shut_down_ && shutdown_->ready()) check_shutdown();
}

void world::run_task(test::task_queue& tasks, bool in_order, const char* what) {
  record_.note(what);
  if (!in_order) std::swap(tasks.front(), tasks[roll_.below(tasks.size())]);
  const auto task = std::move(tasks.front());
  tasks.pop_front();
  task();
}

/// Runs until nothing is left to do without time passing.
void world::rest() {
  constexpr std::uint64_t most_events = 100'000;
  const auto began = events_;
  while (step(false))
    if (events_ - began > most_events) record_.require(false, "the actors never come to rest");
  for (const auto& each : processes_) each->on_rest();
  std::erase_if(processes_, [](const auto& each) { return each->is_gone(); });
  if (!is_crippled_) around_.calls.on_rest();
}

/// Each timer rings on time.
void world::pass_time(milliseconds duration) {
  const auto until = record_.now + duration;
  for (rest(); record_.now < until && !record_.has_failed(); rest())
    move_clock(std::min(until - record_.now, control_.until_next_timer()));
}

void world::move_clock(milliseconds duration) {
  control_.move_clock(duration);
  record_.now = control_.now();
}

}  // namespace troupe::simulation
