#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

namespace troupe::cli {

using std::chrono::steady_clock;
using deadline = std::optional<steady_clock::time_point>;

/// Lets the main thread sleep until there is input, a signal, a deadline or work from another
/// thread. It handles the process's signals, so only one may exist at a time.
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

  /// After `catch_hangups`, SIGHUP does not interrupt. `take_hangup` says whether one came since it
  /// was last called.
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
