#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <troupe/chat.hpp>
#include <troupe/host.hpp>

#include "services/daemon/server_copies.hpp"
#include "services/daemon/socket/control_record.hpp"
#include "services/daemon/socket/heartbeat.hpp"
#include "services/daemon/socket/instance_lock.hpp"
#include "services/web/web_service.hpp"

namespace troupe::daemon {

using wait_deadline = std::optional<std::chrono::steady_clock::time_point>;

/// What a `cli_daemon_client` needs from the program's main loop.
struct client_hooks {
  /// Whether the user has asked the program to stop.
  std::function<bool()> interrupted;
  /// Sleeps until the deadline or a signal, or until `input` can be read, which gives true.
  std::function<bool(wait_deadline until, int input)> wait;
  std::function<void(std::string_view message)> warn;
};

/// A `troupe` command's side of the control protocol. It makes single requests, and can join the
/// daemon, so that the command's host uses the daemon's servers. For one thread.
class cli_daemon_client {
 public:
  /// `environment` says where the daemon is. It is read at each request.
  cli_daemon_client(const string_map& environment, client_hooks hooks)
      : environment_(environment), hooks_(std::move(hooks)) {}

  const string_map& environment() const { return environment_; }
  const client_hooks& hooks() const { return hooks_; }
  daemon_folder folder() const;

  // Each of these makes a connection of its own.

  /// The JSON of `troupe daemon status`. Empty if no daemon runs.
  result<json_text> status() const;
  /// Tells the daemon to drain and exit, and gives whether one was running. Does not wait for it.
  result<bool> request_stop(bool for_restart) const;

  /// The daemon's servers, as seen from `project`. None unless this client has joined.
  result<std::vector<running_copy>> list_copies(const std::string& project) const;
  /// What that copy last wrote to stderr.
  result<std::string> log_of(const running_copy& copy) const;
  /// Restarts that copy, and waits for as long as that takes.
  result<void> reconnect(const running_copy& copy) const;
  result<void> stop(const running_copy& copy) const;
  /// The definitions of that copy's tools, as a JSON array.
  result<json_text> tools_of(const running_copy& copy) const;
  /// Calls a tool of that very copy. A signal or the deadline cancels the call.
  result<json_text> call(const running_copy& copy, const std::string& tool,
                         const json_text& arguments, wait_deadline end) const;

  /// Some of the daemon's recent calls.
  struct call_page {
    /// A JSON array.
    json_text calls;
    /// For `calls_since`.
    std::string cursor;
  };
  /// The last `count` calls to `server`, or to any if that is empty.
  result<call_page> recent_calls(const std::string& server, std::size_t count) const;
  /// Those that have ended since an earlier page.
  result<call_page> calls_since(const std::string& server, const call_page& earlier) const;
  result<json_text> describe_call(std::uint64_t id) const;
  /// Sends it again to the same copy, with its arguments as they were before masking.
  result<json_text> repeat_call(std::uint64_t id) const;

  /// Makes the relays of `project`, or all, read their configuration and trust again. Does nothing
  /// unless this client has joined.
  result<void> reload_relays(const std::string& project = {}) const;

  /// Has the daemon serve the browser workspace, and gives a link that logs the owner in.
  result<std::string> open_workspace(const web::open_request& asked) const;
  /// Gives whether it was being served.
  result<bool> stop_workspace() const;

  // The rest is about the lasting connection.

  /// Switches `borrower` to the daemon's servers, and gives the operation that ends when it has.
  /// Gives none if no daemon runs, or with a warning if one runs but cannot be used.
  result<std::optional<pending<void>>> join(const host& borrower, bool is_busy);
  bool is_joined() const { return static_cast<bool>(connection_); }
  /// Whether the daemon that this client joined has ended since.
  bool has_lost_daemon() const;
  /// The daemon reads the host's last messages until the caller closes the result.
  unique_fd leave();

  /// The daemon's chats, until `leave`. Requires `is_joined`.
  result<chats> use_remote_chats(const host& borrower, const load_options& from);

  /// A daemon that drains waits for the clients that are busy.
  void set_busy(bool busy) const;

  /// Call this on each turn of a wait, and again by the time that it returns. It disconnects from a
  /// frozen daemon, which fails every operation that waits for that.
  wait_deadline check_heartbeat();

 private:
  struct response {
    control_record fields;
    unique_fd connection;
    /// The socket that came with the response, if any.
    unique_fd passed;
  };

  /// Gives no value if no daemon runs. A refusal is an error, and so is silence unless `is_slow`.
  result<std::optional<response>> try_ask(const control_record& request,
                                          bool is_slow = false) const;
  /// The same, but fails if no daemon runs.
  result<response> ask(const control_record& request, bool is_slow = false) const;
  result<json_text> ask_for_json(const control_record& request) const;
  result<call_page> ask_for_calls(const control_record& request) const;
  result<json_text> ask_to_call(const control_record& request, wait_deadline end) const;
  result<unique_fd> send_request(const control_record& request) const;
  result<std::optional<response>> read_response(unique_fd connection, wait_deadline end) const;
  control_record bridge_request(std::string_view subject) const;
  std::string silence_message() const;

  const string_map& environment_;
  const client_hooks hooks_;
  unique_fd connection_;
  /// Carries the actors' messages to the daemon.
  std::shared_ptr<void> bridge_;
  /// The daemon's number for this client.
  std::string id_;
  control::heartbeat heartbeat_;
};

}  // namespace troupe::daemon
