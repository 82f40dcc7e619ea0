#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <string>

#include <troupe/config.hpp>

#include "services/daemon/socket/control_protocol.hpp"
#include "transports/os/unique_fd.hpp"

namespace troupe::daemon {

using transports::unique_fd;

/// The folder of the daemon's socket: `TROUPE_HOME`, or else one that depends on nothing but the
/// user, because hosts strip the environment of what they start.
struct daemon_folder {
  std::string path;
  /// Whether other users could have created it.
  bool is_in_shared_dir = false;
};
daemon_folder daemon_folder_of(const string_map& environment, uid_t user);

/// The file of a socket that this process listens on. A later daemon may put its own in that place.
class socket_file {
 public:
  /// Means whichever file is there now.
  explicit socket_file(std::string path);

  /// False once it has been removed or replaced.
  bool is_in_place() const;
  /// Leaves another file of that name alone.
  void remove() const;

 private:
  std::string path_;
  /// Keeps its inode's number from going to another file.
  unique_fd pinned_;
};

/// The right to be the one daemon of a folder, and the turn to start it. Both are file locks, so
/// they end with their holders. Whoever has the turn and finds nobody listening waits for the
/// seat, binds the socket, and hands both to the new daemon.
class instance_lock {
 public:
  /// Is asked between tries.
  using wait_condition = std::function<bool()>;

  /// Creates the folder, and checks that it is the user's own.
  static result<instance_lock> open(const daemon_folder& folder);

  /// The turn is the holder's until the lock is closed.
  result<unique_fd> lock_startup(const wait_condition& keep_waiting) const;

  /// Whether somebody has the turn, so that a daemon is about to listen.
  static bool is_starting(const daemon_folder& folder);

  /// Waits until the last daemon has ended. The seat is held likewise.
  result<unique_fd> acquire(const wait_condition& keep_waiting) const;

  /// Replaces the socket with one that only this user can open. Requires the lock of `acquire`.
  result<unique_fd> listen(const char* name = control::socket_name) const;

 private:
  result<unique_fd> lock(const char* name, const char* holder,
                         const wait_condition& keep_waiting) const;
  error failure(const std::string& action) const;

  std::string path_;
  unique_fd folder_;
};

}  // namespace troupe::daemon
