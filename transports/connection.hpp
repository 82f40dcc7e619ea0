#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <troupe/settings.hpp>

#include "protocol/client/call_origin.hpp"
#include "protocol/http/fields.hpp"
#include "protocol/launch.hpp"
#include "protocol/wire/frame.hpp"

namespace troupe::transports {

/// How a local server's process ended, as far as that affects a restart.
enum class process_end : std::uint8_t {
  other,
  succeeded,    ///< It exited with status 0.
  bad_command,  ///< Its program is missing or cannot be run.
};

/// Why a connection ended without being asked to.
struct connection_end {
  /// False if there never was a peer, as when the command does not exist.
  bool started = true;
  /// Completes "the server ...": `exited with status 1`, `was killed by signal 9 (SIGKILL)`,
  /// `could not be started: command "x" was not found on the PATH`.
  std::string cause;
  /// Requests that the peer provably never received in full.
  std::vector<protocol::request_id> unsent;
  /// The highest request id that the connection saw. A request with a higher id came too late to be
  /// in `unsent`, and was not sent either.
  protocol::request_id highest_id = std::numeric_limits<protocol::request_id>::max();
  /// Set if more is known than that the server is gone, as when it wants a login.
  std::optional<errc> code;
  /// Not the server's fault: it has been replaced by another version, or the machine has slept.
  bool blameless = false;
  process_end process = process_end::other;
  /// The server sent nothing while an earlier process of its lineage was still ending, so it may
  /// have needed that process's port or lock. This end is reported only once the earlier process
  /// has gone.
  bool met_predecessor = false;
};

/// A remote connection's request for new credentials.
struct credentials_request {
  std::uint64_t ticket = 0;
  /// The server's challenge. Unset if the credentials are only due for renewal.
  std::optional<protocol::challenge> refused;
  /// Whether the entry's `!command`s must run again.
  bool afresh = false;
  /// Whether the refused request is a call, for which the host may ask a person to log in.
  bool may_ask = false;
};

/// The answer to the `credentials_request` with the same ticket.
struct credentials_response {
  std::uint64_t ticket = 0;
  result<protocol::launch> launch;
  bool asked = false;
};

/// A connection's callbacks. They are called in order, on any thread, and never from inside a call
/// to the connection. They must not block.
struct connection_handlers {
  /// Reading pauses while too many bytes are outstanding: return `cost` through `acknowledge`.
  std::function<void(std::vector<protocol::frame> frames, std::size_t cost)> on_frames;
  /// Called at most once, after the last frames.
  std::function<void(connection_end)> on_end;
  /// Answer each request through `renew`.
  std::function<void(credentials_request)> on_credentials_wanted;
};

/// A connection to one MCP server. No call blocks. Destroying it stops the server in the
/// background; a handler that is already on its way may still run.
class connection {
 public:
  virtual ~connection() = default;

  /// Queues one message, given without a line break. `id` is 0 unless it is a request.
  virtual void send(std::string message, protocol::request_id id) = 0;

  /// The same for a request whose arguments HTTP repeats in headers.
  virtual void send_mirrored(std::string message, protocol::request_id id,
                             const protocol::header_list& /*headers*/) {
    send(std::move(message), id);
  }

  /// Says whose request the next message is. Only an in-process server's handlers can be told.
  virtual void set_next_caller(const std::weak_ptr<const protocol::calling_scope>& /*caller*/) {}

  /// Drops a request if none of it has been written. Over HTTP it also closes the request's stream.
  virtual void withdraw(protocol::request_id id) = 0;

  virtual void acknowledge(std::size_t cost) = 0;

  virtual void renew(const credentials_response& /*answer*/) {}

  /// After a login or a logout, continues with new credentials in a new session, without harming
  /// the requests in flight. Only a remote connection does anything here.
  virtual void restart_session() {}

  /// The connection will be destroyed once its running calls have ended.
  virtual void announce_end() {}

  /// That of a local server that has started, and otherwise 0.
  virtual int process_id() const { return 0; }

  /// The last 64 KiB of the server's stderr, as it wrote them.
  virtual std::string diagnostics() const = 0;
};

/// Stands in for a connection that could not even be tried.
class failed_connection final : public connection {
  void send(std::string /*message*/, protocol::request_id /*id*/) override {}
  void withdraw(protocol::request_id /*id*/) override {}
  void acknowledge(std::size_t /*cost*/) override {}
  std::string diagnostics() const override { return {}; }
};

/// Opens connections. Thread-safe.
class connector {
 public:
  virtual ~connector() = default;

  /// Returns at once. A failure to start arrives through `on_end`.
  virtual std::unique_ptr<connection> open(const protocol::launch& target, const settings& rules,
                                           connection_handlers handlers) = 0;

  /// Calls `done`, on any thread, once nothing is left of any connection that was opened.
  virtual void when_drained(std::function<void()> done) = 0;
};

}  // namespace troupe::transports
