#include "transports/process/piped_child.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <stdexcept>
#include <utility>

namespace troupe::transports {

void piped_child::start(reactor& io, const std::string& keeper, const child_spec& child) {
  const auto self = shared_from_this();
  try {
    auto [process, pipes] = keeper_process::start(
        io, keeper, child,
        {[self](const connection_end& how) { self->on_exit(how); }, [self] { self->on_gone(); }});
    process_ = process;
    if (is_stopped_) return stop();
    input_.open(io, std::move(pipes.input));
    output_.open(io, std::move(pipes.output));
    errors_.open(io, std::move(pipes.errors));
  } catch (const std::runtime_error& failure) {
    on_exit({.started = false, .cause = std::string{"could not be started: "} + failure.what()});
    if (process_.expired()) on_gone();
    return;
  }
  follow(output_);
  follow(errors_);
}

void piped_child::write(std::string_view bytes) {
  if (!input_) return;
  const bool was_waiting = !unwritten_.empty();
  unwritten_.append(bytes);
  if (!was_waiting) flush_input();
}

void piped_child::end_input() {
  has_input_ended_ = true;
  if (unwritten_.empty()) input_.close();
}

void piped_child::flush_input() {
  const auto count = ::write(input_.get(), unwritten_.data(), unwritten_.size());
  if (count < 0 && errno != EAGAIN) unwritten_.clear();
  if (count > 0) unwritten_.erase(0, static_cast<std::size_t>(count));
  if (!unwritten_.empty())
    input_.when(watched_fd::event::writable, [self = shared_from_this()] { self->flush_input(); });
  else if (has_input_ended_)
    input_.close();
}

void piped_child::stop() {
  is_stopped_ = true;
  // The process is stopped before its pipes close, or a death by SIGPIPE could pass for its own
  // exit.
  if (const auto process = process_.lock()) process->stop();
  for (auto* pipe : {&input_, &output_, &errors_}) pipe->close();
}

void piped_child::follow(watched_fd& pipe) {
  pipe.when(watched_fd::event::readable, [self = shared_from_this(), &pipe] {
    self->read_from(pipe);
    if (pipe) self->follow(pipe);
  });
}

/// Returns whether there was anything.
bool piped_child::read_from(watched_fd& pipe) {
  std::array<char, 65536> buffer;
  const auto size = read(pipe.get(), buffer.data(), buffer.size());
  if (size == 0 || (size < 0 && errno != EAGAIN)) pipe.close();
  const auto& handler = &pipe == &output_ ? notify_.on_output : notify_.on_errors;
  if (size > 0 && handler) handler({buffer.data(), static_cast<std::size_t>(size)});
  return size > 0;
}

void piped_child::on_exit(const connection_end& how) {
  // A daemon that it has left behind may never stop printing, and a pipe holds at most 1 MiB.
  constexpr int most_reads = 32;
  for (auto* pipe : {&output_, &errors_})
    for (int reads = 0; *pipe && reads < most_reads && read_from(*pipe);) ++reads;
  const auto notify = is_stopped_ ? nullptr : std::exchange(notify_.on_exit, nullptr);
  stop();
  if (notify) notify(how);
}

void piped_child::on_gone() {
  stop();
  if (const auto last = std::exchange(notify_, {}); last.on_gone) last.on_gone();
}

}  // namespace troupe::transports
