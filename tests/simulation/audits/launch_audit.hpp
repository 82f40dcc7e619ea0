#pragma once

#include <deque>

#include "tests/simulation/journal.hpp"

namespace troupe::simulation {

/// Checks one server's launches against the breaker's two default limits.
class launch_audit {
 public:
  launch_audit(journal& record, std::string server, bool remote);

  void on_launch();
  /// The next launch is a reconnect that the breaker must count.
  void on_counted_loss() { follows_loss_ = true; }

  /// The host has asked for something that may reset the breaker, at some time from now on.
  void allow_reset();
  /// The actor that is replaced may still use a permit beside its successor.
  void allow_one_more();

 private:
  struct window {
    const char* what;
    std::size_t limit;
    std::size_t resets = 0;
    std::deque<milliseconds> events;
  };

  void count_in(window& recent);

  journal& record_;
  std::string server_;
  window launches_, reconnects_;
  bool follows_loss_ = false;
};

}  // namespace troupe::simulation
