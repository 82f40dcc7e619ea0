#include "transports/io/watched_fd.hpp"

#include <poll.h>

#include <utility>

#include "transports/io/event_loop.hpp"

namespace troupe::transports {

void watched_fd::open(reactor& io, unique_fd fd) {
  close();
  const bool is_polled = io.loop().events.add(fd.get());
  watch_ =
      std::make_shared<descriptor_watch>(descriptor_watch{io.loop(), fd.release(), !is_polled});
}

void watched_fd::when(event awaited, std::function<void()> task) {
  if (!watch_) return;
  const auto index = static_cast<std::size_t>(awaited);
  if (current_event_loop == &watch_->loop) return watch_->loop.wait(watch_, index, std::move(task));
  event_loop::task begin = [watch = watch_, index, task = std::move(task)] {
    watch->loop.wait(watch, index, task);
  };
  watch_->loop.post_from_other_thread(begin, false);
}

void watched_fd::when_certain(event awaited, std::function<void()> task) {
  // `this` is alive whenever the task runs, since destruction closes the descriptor.
  when(awaited, [this, awaited, task = std::move(task)] {
    pollfd state{get(), 0, 0};  // Errors and hang-ups are always reported.
    if (awaited == event::readable) state.events = POLLIN;
    if (awaited == event::writable) state.events = POLLOUT;
    if (poll(&state, 1, 0) == 1) return task();
    when_certain(awaited, task);
  });
}

void watched_fd::close() {
  if (!watch_) return;
  const auto watch = std::exchange(watch_, nullptr);
  const unique_fd closed{std::exchange(watch->fd, -1)};
  // Closing alone would leave it in the epoll set while a forked host holds a copy.
  watch->loop.events.remove(closed.get());
  if (!watch->is_listed) return;
  watch->loop.watches[closed.get()].reset();
  // The tasks may own the caller, so they are destroyed later.
  watch->loop.after_io.emplace_back([watch] { std::exchange(watch->waiting, {}); });
}

int watched_fd::get() const {
  return watch_ ? watch_->fd : -1;
}

}  // namespace troupe::transports
