#include "transports/io/watched_fd.hpp"

#include <fcntl.h>
#include <poll.h>

#include <system_error>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>

namespace troupe::transports {

namespace asio = boost::asio;
using boost::system::error_code;

// Naming the executor's type spares each wait the cost of a type-erased one.
using executor = asio::io_context::executor_type;

struct watched_fd::impl : asio::posix::basic_stream_descriptor<executor> {
  using basic_stream_descriptor::basic_stream_descriptor;
};

void watched_fd::open(reactor& io, unique_fd fd) {
  auto opened = std::make_shared<impl>(io.context());
  error_code failure;
  opened->assign(fd.get(), failure);
  if (failure) throw std::system_error(failure.value(), std::generic_category());
  fd.release();
  // Asio's first wait would make the file non-blocking for every process that shares it, as a
  // parent shares its stdin. Asio does that only once, so it is triggered here and undone.
  if (const int flags = fcntl(opened->native_handle(), F_GETFL); (flags & O_NONBLOCK) == 0) {
    opened->native_non_blocking(true, failure);
    fcntl(opened->native_handle(), F_SETFL, flags);
  }
  impl_ = std::move(opened);
}

void watched_fd::when(event awaited, std::function<void()> task) {
  if (!impl_) return;
  const auto kind = awaited == event::readable   ? impl::wait_read
                    : awaited == event::writable ? impl::wait_write
                                                 : impl::wait_error;
  impl_->async_wait(kind, [self = impl_, task = std::move(task)](error_code) {
    if (self->is_open()) task();
  });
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
  if (!impl_) return;
  // Asio's own close leaves the descriptor in the epoll set while a forked host holds a copy.
  const unique_fd released{std::exchange(impl_, nullptr)->release()};
}

int watched_fd::get() const {
  return impl_ ? impl_->native_handle() : -1;
}

}  // namespace troupe::transports
