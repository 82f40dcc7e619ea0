#include "transports/stdio/write_queue.hpp"

#include <poll.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "transports/os/pipes.hpp"

namespace troupe::transports {
namespace {

/// What a pipe holds. If its reader enlarges it, older requests just count as received.
const std::uint64_t pipe_capacity = 16 * static_cast<std::uint64_t>(getpagesize());

/// The bytes in `pipe` that nobody is left to read.
std::uint64_t stranded_bytes(int pipe) {
  // In this order: while a reader remains, the count can still fall.
  pollfd state{pipe, POLLOUT, 0};
  if (poll(&state, 1, 0) != 1 || (state.revents & POLLERR) == 0) return 0;
  return bytes_in_pipe(pipe);
}

}  // namespace

void write_queue::push(std::string text, protocol::request_id id) {
  bytes_ += text.size() + 1;
  queue_.push_back({std::move(text), id});
}

void write_queue::withdraw(protocol::request_id id) {
  for (indexed_ = std::max(indexed_, popped_); indexed_ - popped_ < queue_.size(); ++indexed_)
    if (const auto queued = queue_[indexed_ - popped_].id; queued != 0)
      numbers_.emplace(queued, indexed_);
  const auto found = numbers_.extract(id);
  if (!found || (found.mapped() == popped_ && offset_ != 0)) return;
  auto& withdrawn = queue_[found.mapped() - popped_];
  bytes_ -= withdrawn.text.size() + 1;
  // Assigning an empty string would keep the memory.
  std::string{}.swap(withdrawn.text);
  withdrawn.id = 0;
  withdrawn.is_withdrawn = true;
  if (found.mapped() == popped_) pop_front();
}

void write_queue::pop_front() {
  do {
    if (popped_++ < indexed_) numbers_.erase(queue_.front().id);
    queue_.pop_front();
  } while (!queue_.empty() && queue_.front().is_withdrawn);
}

write_queue::outcome write_queue::write_to(int pipe) {
  char line_break = '\n';
  while (!queue_.empty()) {
    std::array<iovec, 256> parts;
    std::size_t count = 0;
    std::size_t offered = 0;
    for (auto& [text, id, is_withdrawn] : queue_) {
      if (count == parts.size()) break;
      if (is_withdrawn) continue;
      const auto skipped = count == 0 ? offset_ : 0;
      parts[count++] = {text.data() + skipped, text.size() - skipped};
      parts[count++] = {&line_break, 1};
      offered += text.size() - skipped + 1;
    }
    const auto written = writev(pipe, parts.data(), static_cast<int>(count));
    if (written < 0) return errno == EAGAIN ? outcome::pipe_full : outcome::pipe_broken;
    advance(written);
    if (std::cmp_less(written, offered)) return outcome::pipe_full;
  }
  return outcome::emptied;
}

void write_queue::advance(std::size_t written) {
  bytes_ -= written;
  while (written > 0) {
    const auto& [text, id, is_withdrawn] = queue_.front();
    if (offset_ == 0 && id != 0) {
      written_.push_back({id, position_ + text.find_last_not_of(" \t\r\n") + 1});
    }
    const auto step = std::min(written, text.size() + 1 - offset_);
    written -= step;
    position_ += step;
    offset_ += step;
    if (offset_ <= text.size()) break;
    offset_ = 0;
    pop_front();
  }
  while (!written_.empty() && written_.front().end + pipe_capacity <= position_) {
    written_.pop_front();
  }
}

std::vector<protocol::request_id> write_queue::unsent(int pipe) const {
  const auto reachable = position_ - std::min(position_, stranded_bytes(pipe));
  std::vector<protocol::request_id> ids;
  for (const auto& [id, end] : written_) {
    if (end > reachable) ids.push_back(id);
  }
  for (auto next = queue_.begin() + (offset_ == 0 ? 0 : 1); next != queue_.end(); ++next) {
    if (next->id != 0) ids.push_back(next->id);
  }
  return ids;
}

}  // namespace troupe::transports
