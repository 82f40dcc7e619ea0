#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include <troupe/chat.hpp>
#include <troupe/config.hpp>

#include "apps/troupe/terminal/event_loop.hpp"
#include "services/daemon/socket/control_record.hpp"
#include "services/daemon/socket/heartbeat.hpp"
#include "services/daemon/socket/instance_lock.hpp"

namespace troupe::cli {

class session;

/// A request that begins as the daemon expects.
daemon::control_record request_for(std::string_view ask);

struct daemon_answer {
  daemon::control_record fields;
  /// The connection, and the socket that came with the answer.
  transports::unique_fd connection;
  transports::unique_fd passed;
};

/// Nothing if no daemon runs. The daemon's refusal is an error. Unless `is_slow`, so is silence.
result<std::optional<daemon_answer>> ask_daemon(event_loop& loop, const string_map& environment,
                                                const daemon::control_record& request,
                                                bool is_slow = false);

/// A session's use of the daemon's servers in place of its own.
class daemon_client {
 public:
  /// Does nothing if no daemon runs, and warns if one does but cannot be used.
  result<void> join(session& current, bool is_shell);
  /// The daemon stops reading from the link once the result is closed.
  transports::unique_fd leave();
  bool is_joined() const { return static_cast<bool>(connection_); }

  /// Around each command of a shell. If its daemon has ended, the shell joins the next one, or else
  /// runs the servers itself.
  result<void> begin_command(session& current);
  void end_command() const { say_busy(false); }

  /// For each turn of a wait. Cuts the link to a frozen daemon, which fails whatever waits for it.
  /// Returns when to call again at the latest.
  deadline check_heartbeat(session& current);

  /// The daemon's chats, until `leave`. Requires `is_joined`.
  result<chats> use_remote_chats(session& current);

  /// The daemon's number for this session.
  const std::string& id() const { return id_; }

  /// Requires `is_joined`.
  static result<daemon::control_record> ask(session& current, const daemon::control_record& request,
                                            bool is_slow = false);

  /// Makes the daemon's relays read their files and trust again: those of `project`, or all.
  result<void> reload_relays(session& current, const std::string& project = {}) const;

 private:
  void say_busy(bool busy) const;

  transports::unique_fd connection_;
  std::shared_ptr<void> bridge_;
  std::string id_;
  daemon::control::heartbeat heartbeat_;
};

}  // namespace troupe::cli
