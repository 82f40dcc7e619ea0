#pragma once

#include <cstddef>
#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include <troupe/host.hpp>

namespace troupe::cli {

/// Keeps a host's newest events for the shell's `events` command. Thread-safe.
class recent_host_events {
 public:
  static constexpr std::size_t capacity = 1000;
  /// A notification's `params` beyond this size are left out.
  static constexpr std::size_t most_params_bytes = 16384;

  /// One event, in both output formats.
  struct event {
    /// One line, escaped for a terminal.
    std::string text;
    std::string json;
  };

  /// The events since the last `take`.
  struct batch {
    /// Oldest first.
    std::deque<event> events;
    std::size_t dropped = 0;
  };

  explicit recent_host_events(host& source);

  /// How many have come since the last `take`.
  std::size_t count() const;
  batch take();

 private:
  void add(event next);

  mutable std::mutex mutex_;
  batch unread_;
  /// Last, so that the callbacks end first.
  std::vector<subscription> subscriptions_;
};

}  // namespace troupe::cli
