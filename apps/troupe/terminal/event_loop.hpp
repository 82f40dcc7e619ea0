#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

namespace troupe::cli {

using std::chrono::steady_clock;
using deadline = std::optional<steady_clock::time_point>;

/// The one command_source where the main thread sleeps: until input, a signal, a deadline or work
/// from another thread. It handles the process's signals while it exists, so there is one at a
/// time.
class event_loop {
 public:
  event_loop();
  ~event_loop();
  event_loop(const event_loop&) = delete;
  event_loop& operator=(const event_loop&) = delete;

  /// Queues output for `run_posted`. Thread-safe. Beyond 10,000 waiting jobs, new ones are dropped.
  void post(std::function<void()> job);
  bool has_posted() const;
  void run_posted();

  /// Ends the current or the next `wait`. Thread-safe.
  void wake() const;

  /// Sleeps once. Returns whether `input`, if there is one, can be read.
  bool wait(deadline until, int input = -1) const;

  /// Whether SIGINT, SIGTERM or SIGHUP came. Only SIGINT can be cleared.
  bool interrupted() const;
  void clear_interrupt();

  /// From now on SIGHUP is no interrupt. The second says whether one came since the last call.
  void catch_hangups();
  bool take_hangup();

  /// Whether the terminal was resized, or the process continued, since the last call.
  bool take_terminal_change();

  /// From now on signals end the process at once, as an impatient user expects.
  void release_signals();

 private:
  int wake_fd_;
  mutable std::mutex mutex_;
  std::vector<std::function<void()>> jobs_;
};

}  // namespace troupe::cli
