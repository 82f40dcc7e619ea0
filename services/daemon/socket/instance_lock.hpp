#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <string>

#include <troupe/config.hpp>

#include "services/daemon/socket/control_protocol.hpp"
#include "transports/os/file_identity.hpp"

namespace troupe::daemon {

using transports::unique_fd;

/// The folder of the daemon's socket: `TROUPE_HOME`, or else one that depends on nothing but the
/// user, because MCP hosts strip the environment of what they start.
struct daemon_folder {
  std::string path;
  /// Whether other users could have created it.
  bool is_in_shared_dir = false;
};
daemon_folder daemon_folder_of(const string_map& environment, uid_t user);

/// The file of a socket that this process listens on. A later daemon may put its own in that place.
struct socket_file : transports::file_identity {
  /// Refers to the file that is at `path` now.
  explicit socket_file(std::string path) : file_identity(std::move(path)) { note(); }
};

/// Makes sure that a folder has one daemon, with two file locks that end with their holders. The
/// daemon holds the daemon lock for as long as it lives. A process that wants to start one:
///
/// 1. takes the start-up lock, and checks that nobody is listening;
/// 2. waits for the daemon lock;
/// 3. binds the socket, and hands that and the daemon lock to the new daemon.
class instance_lock {
 public:
  /// Is called between attempts to take a lock. False gives up.
  using wait_condition = std::function<bool()>;

  /// Creates the folder, and checks that it is the user's own.
  static result<instance_lock> open(const daemon_folder& folder);

  /// Waits for the start-up lock. Closing the result releases it.
  result<unique_fd> lock_startup(const wait_condition& keep_waiting) const;

  /// Whether some process holds the start-up lock, so that a daemon is about to listen.
  static bool is_starting(const daemon_folder& folder);

  /// Waits for the daemon lock, and so for the last daemon to exit. Closing the result releases it.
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
