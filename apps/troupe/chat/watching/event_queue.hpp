#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>

#include <troupe/chat.hpp>

#include "apps/troupe/terminal/event_loop.hpp"

namespace troupe::cli {

/// Hands a chat's events to the main thread, and wakes it. When too many wait, it stops listening
/// and later asks again from where it was, so a stalled terminal costs neither memory nor events.
class chat_event_queue {
 public:
  chat_event_queue(const event_loop& loop, chat source, std::uint64_t after);

  std::optional<chat_event> take();

  /// Whether `take` or `end` has something.
  bool has_events() const;
  /// Whether an event that is yet to be taken closes that request.
  bool will_close(const std::string& request_id) const;
  /// Why nothing more will come, once everything has been taken.
  std::optional<error> end() const;

 private:
  void listen();

  const event_loop& loop_;
  chat source_;
  std::uint64_t taken_;

  /// This command is a host: the watch calls back on a pool thread, and the main thread takes.
  mutable std::mutex mutex_;
  std::deque<chat_event> waiting_;
  bool overflowed_ = false;
  std::optional<error> end_;

  subscription watch_;
};

}  // namespace troupe::cli
