#include "transports/stdio/transport.hpp"

#include <algorithm>
#include <cerrno>
#include <stdexcept>
#include <utility>
#include <vector>

#include "protocol/text/text.hpp"

namespace troupe::transports {
namespace {

constexpr std::size_t read_size = std::size_t{64} << 10;
constexpr std::size_t tail_size = std::size_t{64} << 10;
/// A dying process closes its pipes a moment before its status is known.
constexpr milliseconds exit_status_wait{300};
/// On a busy machine that moment is longer. A server that is not exiting is waited for only once.
constexpr int exit_status_rounds = 10;

/// Reads once, into a buffer that the thread's connections share. Closes `pipe` at its end.
std::string_view read_some(watched_fd& pipe, std::size_t most = read_size) {
  thread_local std::vector<char> buffer(read_size);
  const auto size = read(pipe.get(), buffer.data(), most);
  if (size > 0) return {buffer.data(), static_cast<std::size_t>(size)};
  if (size == 0 || errno != EAGAIN) pipe.close();
  return {};
}

/// Reads what is in `pipe` now, and no further: a descendant may go on writing for ever.
template <class Reader>
void read_backlog(const watched_fd& pipe, Reader read_once) {
  for (auto left = bytes_in_pipe(pipe.get()); left > 0;) {
    const auto size = read_once();
    if (size == 0) return;
    left -= std::min(left, size);
  }
}

}  // namespace

stdio_client_transport::stdio_client_transport(reactor& io, const settings& rules,
                                               std::shared_ptr<memory_budget> budget,
                                               protocol::line_reader read,
                                               connection_handlers handlers,
                                               std::function<void()> on_gone)
    : io_(io),
      grace_(rules.shutdown_grace),
      limits_(rules.limits),
      handlers_(std::move(handlers)),
      on_gone_(std::move(on_gone)),
      reader_(std::in_place, rules.limits, std::move(budget), read),
      throttle_(read_size) {}

void stdio_client_transport::start(const std::string& keeper, const protocol::launch& target) {
  if (abandoned_) return release();
  const auto self = shared_from_this();
  try {
    auto [process, pipes] = keeper_process::start(
        io_, keeper, {target, grace_},
        {[self](connection_end how) { self->end(std::move(how)); }, [self] { self->release(); },
         [self](pid_t server) { self->process_id_ = server; }});
    process_ = process;
    if (phase_ == phase::ended) return;
    input_.open(io_, std::move(pipes.input));
    output_.open(io_, std::move(pipes.output));
    errors_.open(io_, std::move(pipes.errors));
  } catch (const std::runtime_error& failure) {
    end({false, std::string{"could not be started: "} + failure.what()});
    if (process_.expired()) release();
    return;
  }
  input_.when_certain(watched_fd::event::broken, [self] { self->pipe_closed("closed its input"); });
  await_output();
  await_errors();
}

void stdio_client_transport::send(std::string message, protocol::request_id id) {
  if (phase_ == phase::ended) return;
  highest_id_ = std::max(highest_id_, id);
  write_queue_.push(std::move(message), id);
  if (flush_posted_ || (awaiting_writable_ && !queue_overflows())) return;
  flush_posted_ = true;
  io_.post([self = shared_from_this()] {
    self->flush_posted_ = false;
    self->flush();
  });
}

void stdio_client_transport::withdraw(protocol::request_id id) {
  write_queue_.withdraw(id);
}

void stdio_client_transport::flush() {
  if (phase_ != phase::open) return;
  const auto outcome = write_queue_.write_to(input_.get());
  if (outcome == write_queue::outcome::emptied) return;
  if (outcome == write_queue::outcome::pipe_broken) return pipe_closed("closed its input");
  if (queue_overflows()) {
    return end({true, "stopped reading, and what waits for it passed the limit of " +
                          protocol::describe_bytes(limits_.queued_bytes) + " queued"});
  }
  if (std::exchange(awaiting_writable_, true)) return;
  input_.when(watched_fd::event::writable, [self = shared_from_this()] {
    self->awaiting_writable_ = false;
    self->flush();
  });
}

bool stdio_client_transport::queue_overflows() const {
  const auto queued = write_queue_.bytes();
  return queued > limits_.queued_bytes && queued - limits_.queued_bytes > limits_.message_bytes;
}

void stdio_client_transport::acknowledge(std::size_t cost) {
  if (!reader_) return;
  reader_->acknowledge(cost);
  await_output();
}

void stdio_client_transport::await_output() {
  if (awaiting_output_ || !output_ || (reader_ && !reader_->has_credit())) return;
  awaiting_output_ = true;
  // One read for each wait, so that a flood on one pipe starves no other.
  output_.when(watched_fd::event::readable, [self = shared_from_this()] {
    self->read_output();
    self->awaiting_output_ = false;
    if (!self->output_) return self->pipe_closed("closed its output");
    self->await_output();
  });
}

std::size_t stdio_client_transport::read_output() {
  const auto bytes = read_some(output_, throttle_.size());
  if (!reader_ || bytes.empty()) return bytes.size();
  auto batch = reader_->feed(bytes);
  throttle_.note(bytes.size(), batch.frames.size());
  resizer_.follow(output_.get(), reader_->buffered());
  deliver(std::move(batch));
  return bytes.size();
}

void stdio_client_transport::deliver(frame_reader::batch batch) {
  if (batch.frames.empty() || abandoned_) return;
  handlers_.on_frames(std::move(batch.frames), batch.cost);
}

void stdio_client_transport::await_errors() {
  errors_.when(watched_fd::event::readable, [self = shared_from_this()] {
    self->read_errors();
    self->await_errors();
  });
}

std::size_t stdio_client_transport::read_errors() {
  const auto bytes = read_some(errors_);
  const std::lock_guard lock{tail_mutex_};
  if (tail_.size() + bytes.size() > 2 * tail_size) tail_.erase(0, tail_.size() - tail_size);
  tail_.append(bytes);
  return bytes.size();
}

std::string stdio_client_transport::diagnostics() const {
  const std::lock_guard lock{tail_mutex_};
  return tail_.substr(tail_.size() - std::min(tail_.size(), tail_size));
}

void stdio_client_transport::pipe_closed(const char* cause) {
  if (phase_ != phase::open) return;
  phase_ = phase::closing;
  await_exit_status(cause, exit_status_rounds);
}

void stdio_client_transport::await_exit_status(const char* cause, int rounds) {
  exit_wait_.emplace(io_).set_in(exit_status_wait, [self = shared_from_this(), cause, rounds] {
    const auto process = self->process_.lock();
    if (process) process->read_reports();
    if (self->phase_ == phase::ended) return;
    if (rounds > 1 && process && process->is_exiting()) {
      return self->await_exit_status(cause, rounds - 1);
    }
    self->end({true, cause});
  });
}

void stdio_client_transport::end(connection_end how) {
  if (phase_ == phase::ended || !reader_) return;
  read_backlog(errors_, [this] { return read_errors(); });
  read_backlog(output_, [this] { return read_output(); });
  deliver(reader_->finish());
  how.unsent = write_queue_.unsent(input_.get());
  how.highest_id = highest_id_;
  const auto on_end = std::move(handlers_.on_end);
  stop_server();
  if (!abandoned_) on_end(std::move(how));
}

void stdio_client_transport::abandon() {
  abandoned_ = true;
  io_.post([self = shared_from_this()] { self->stop_server(); });
}

void stdio_client_transport::stop_server() {
  phase_ = phase::ended;
  handlers_ = {};
  exit_wait_.reset();
  reader_.reset();
  write_queue_ = {};
  input_.close();
  if (const auto process = process_.lock()) process->stop();
  await_output();
}

void stdio_client_transport::release() {
  read_backlog(errors_, [this] { return read_errors(); });
  output_.close();
  errors_.close();
  stop_server();
  std::exchange(on_gone_, nullptr)();
}

}  // namespace troupe::transports
