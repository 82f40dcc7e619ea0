#include "transports/io/event_loop.hpp"

#include <utility>

namespace troupe::transports {
namespace {

/// After this many tasks in a row, descriptors and timers get their turn.
constexpr int tasks_per_turn = 512;
constexpr std::uint32_t failure_events = EPOLLERR | EPOLLHUP;
/// By `watched_fd::event`.
constexpr std::array<std::uint32_t, 3> epoll_events_of{EPOLLIN, EPOLLOUT, failure_events};

}  // namespace

void event_loop::run() {
  current_event_loop = this;
  while (running) {
    const auto [happened, is_time] = events.wait(ready.empty() && after_io.empty() && bulk.empty());
    auto earlier = std::exchange(after_io, {});
    collect_inbox();
    for (const auto& each : happened) dispatch(each);
    if (is_time) run_due_timers();
    for (auto& each : earlier) ready.push_back(std::move(each));
    for (int count = 0; running && !ready.empty() && count < tasks_per_turn; ++count) {
      const auto next = std::move(ready.front());
      ready.pop_front();
      next();
    }
    if (!running || bulk.empty()) continue;
    const auto next = std::move(bulk.front());
    bulk.pop_front();
    next();
  }
  ready.clear();
  bulk.clear();
}

void event_loop::collect_inbox() {
  if (!inbox_filled.load(std::memory_order_acquire)) return;
  const std::lock_guard lock{mutex};
  for (auto& each : inbox) ready.push_back(std::move(each));
  inbox.clear();
  inbox_filled.store(false, std::memory_order_relaxed);
}

void event_loop::post_from_other_thread(task& posted, bool is_last) {
  // Held while waking, so that `stop` cannot return and free the loop meanwhile.
  const std::lock_guard lock{mutex};
  if (!accepting) return;
  accepting = !is_last;
  inbox.push_back(std::move(posted));
  if (!inbox_filled.exchange(true, std::memory_order_release)) events.wake_now();
}

void event_loop::wait(const std::shared_ptr<descriptor_watch>& watch, std::size_t event,
                      task then) {
  if (watch->fd < 0) return;
  if (watch->is_always_ready) {
    if (epoll_events_of.at(event) != failure_events)
      after_io.emplace_back([watch, then = std::move(then)] {
        if (watch->fd >= 0) then();
      });
    return;
  }
  if (!std::exchange(watch->is_listed, true)) {
    watches.resize(std::max<std::size_t>(watches.size(), watch->fd + 1));
    watches[watch->fd] = watch;
  }
  watch->waiting.at(event).push_back(std::move(then));
  if ((watch->events & epoll_events_of[event]) == 0)
    events.set_events(watch->fd, watch->events |= epoll_events_of[event]);
}

void event_loop::dispatch(const epoll_event& happened) {
  const auto index = static_cast<std::size_t>(happened.data.fd);
  const auto watch = index < watches.size() ? watches[index] : nullptr;
  if (!watch) return;
  std::uint32_t awaited = 0;
  for (std::size_t event = 0; event < epoll_events_of.size(); ++event) {
    auto& tasks = watch->waiting[event];
    if (tasks.empty()) continue;
    awaited |= epoll_events_of[event];
    if ((happened.events & (epoll_events_of[event] | failure_events)) == 0) continue;
    for (auto& each : tasks) due_.push_back(std::move(each));
    tasks.clear();
  }
  const bool is_unwanted = awaited == 0 || (happened.events & ~(awaited | failure_events)) != 0;
  if (is_unwanted && std::exchange(watch->events, awaited) != awaited)
    events.set_events(watch->fd, awaited);
  for (const auto& each : due_)
    if (watch->fd >= 0) each();
  due_.clear();
}

void event_loop::arm(timer& alarm) {
  const std::lock_guard lock{mutex};
  if (alarm.place_) timers.erase(*alarm.place_);
  alarm.place_ = timers.emplace(alarm.due_, &alarm);
  if (alarm.due_ < wakes_at) events.wake_at(wakes_at = alarm.due_);
}

void event_loop::disarm(timer& alarm) {
  const std::lock_guard lock{mutex};
  if (alarm.place_) timers.erase(*std::exchange(alarm.place_, {}));
}

void event_loop::run_due_timers() {
  const auto now = std::chrono::steady_clock::now();
  std::unique_lock lock{mutex};
  // A task that sets a timer for a time in the past must not keep the descriptors waiting.
  for (auto most = timers.size(); most > 0 && !timers.empty() && timers.begin()->first <= now;
       --most) {
    auto* const alarm = timers.extract(timers.begin()).mapped();
    alarm->place_.reset();
    lock.unlock();
    alarm->on_expiry(now);
    lock.lock();
  }
  wakes_at = timers.empty() ? protocol::never : timers.begin()->first;
  if (wakes_at != protocol::never) events.wake_at(wakes_at);
}

/// A task may be what keeps its descriptor or timer alive, and destroying it may close others.
void event_loop::drop_tasks() {
  for (bool has_dropped = true; std::exchange(has_dropped, false);) {
    has_dropped = !std::exchange(after_io, {}).empty();
    for (std::size_t index = 0; index < watches.size(); ++index)
      if (const auto watch = std::exchange(watches[index], nullptr)) {
        has_dropped = true;
        watch->is_listed = false;
        std::exchange(watch->waiting, {});
      }
    while (!timers.empty()) {
      has_dropped = true;
      auto* const alarm = timers.begin()->second;
      disarm(*alarm);
      alarm->cancel();
    }
  }
}

}  // namespace troupe::transports
