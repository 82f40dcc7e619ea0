#pragma once

#include <sys/types.h>

namespace troupe::keeper {

/// Every process below the keeper. As their subreaper, the keeper stays an ancestor of each,
/// whatever group or session they join and whichever parent dies.
class descendants {
 public:
  /// Takes charge of the keeper's signals. Must come before the first child.
  descendants();

  /// Readable when `reap` has something to do.
  int events() const { return signals_; }

  /// The process whose exit `reap` reports to the library.
  void set_server(pid_t server) { server_ = server; }

  /// Collects the children that have ended. False if none is left.
  bool reap();

  /// Whether the server has ended, or somebody has sent the keeper SIGTERM.
  bool should_stop() const { return should_stop_; }

  bool server_has_ended() const { return server_ == 0; }

  /// Waits until all have ended, or `child` has, which is a group if negative. False if the time
  /// ran out.
  bool wait(long milliseconds, pid_t child = 0);

  /// Sends each SIGTERM, once.
  void terminate();

  /// Sends SIGKILL until none is left, or the rest have proved beyond reach.
  void kill_all();

  /// Sends each a signal, and collects none.
  void signal_each(int number) const;

 private:
  int signals_;
  pid_t server_ = 0;
  bool should_stop_ = false;
};

}  // namespace troupe::keeper
