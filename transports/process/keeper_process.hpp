#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "transports/connection.hpp"
#include "transports/io/timer.hpp"
#include "transports/io/watched_fd.hpp"
#include "transports/process/keeper_contract.hpp"
#include "transports/process/spawn.hpp"

namespace troupe::transports {

/// Follows a server process through its keeper's reports, and reaps the keeper. Lives on the
/// reactor's thread.
class keeper_process : public std::enable_shared_from_this<keeper_process> {
 public:
  struct handlers {
    /// The server ended or could not be started. Called once, before `on_gone`.
    std::function<void(connection_end)> on_exit;
    /// Nothing is left of the keeper and the server's descendants.
    std::function<void()> on_gone;
    /// May be empty.
    std::function<void(pid_t server)> on_forked;
  };

  /// A child that `start` has started. Its `process` keeps itself alive until `on_gone`.
  struct running_child {
    std::weak_ptr<keeper_process> process;
    child_pipes pipes;
  };

  /// Runs `child` under the program at the path `keeper`. The handlers may be called before this
  /// returns. Throws `std::runtime_error`, and calls no handler, if no keeper could be started.
  static running_child start(reactor& io, const std::string& keeper, const child_spec& child,
                             handlers notify);

  keeper_process(reactor& io, pid_t keeper, const child_spec& child, handlers notify);

  /// The longest time from `stop` to `on_gone`.
  static milliseconds stop_timeout(milliseconds grace);

  /// Calls `done` once no keeper that was started on this thread is left, perhaps at once.
  static void when_all_gone(std::function<void()> done);

  /// Handles the reports that have arrived.
  void read_reports();

  /// Whether the server is dying or dead, so that a report is sure to follow.
  bool is_exiting() const;

  /// Tells the keeper to stop the server, whose input the caller has closed. A keeper that does
  /// not finish in time is killed with the server's process group.
  void stop();

 private:
  void watch(unique_fd control);
  void await_reports();
  void handle(keeper::report report);
  std::string explain_start_failure(keeper::report report) const;
  void announce(bool started, std::string cause, process_end how = process_end::other);
  void signal_keeper(int number) const;
  void kill_keeper();
  void reap();

  reactor& io_;
  pid_t keeper_;
  milliseconds grace_;
  /// From `stop` until the keeper is gone.
  std::optional<timer> deadline_;
  pid_t server_ = 0;
  std::string command_;
  std::string cwd_;
  handlers notify_;
  watched_fd control_;
  watched_fd pidfd_;
  bool finished_ = false;
};

}  // namespace troupe::transports
