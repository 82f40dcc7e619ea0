#pragma once

// Filling in an entry, and logins.

#include <map>
#include <optional>

#include "actors/runtime/interfaces.hpp"
#include "transports/connection.hpp"
#include "transports/store/store.hpp"

namespace troupe::actors {

struct resolve_launch {
  resolution_sink asker;
  std::uint64_t ticket = 0;
  shared<server_spec> spec;
  shared<settings> rules;
  /// Runs the entry's commands again instead of using what they printed before.
  bool afresh = false;
  /// Asks for credentials other than these, or for the reason why there are none.
  std::optional<protocol::challenge> refused;
  /// Is told of a login or a logout for this server, for as long as it lives.
  credentials_watcher watcher;
  bool with_token = true;
};
struct credentials_changed {};
struct credentials_wanted {
  std::uint64_t attempt = 0;
  transports::credentials_request need;
};
/// A challenge in a tool's result, so that the next login asks for what it names.
struct challenge_seen {
  shared<server_spec> spec;
  std::string www_authenticate;
};
struct commands_found {
  resolve_launch request;
  std::vector<std::string> commands;
};
struct command_ended {
  std::string key;
  std::uint64_t run = 0;
  result<std::string> output;
};
struct forget_credentials {};
struct launch_resolved {
  std::uint64_t ticket = 0;
  result<protocol::launch> launch;
};
struct entry_filled {
  resolve_launch request;
  protocol::launch launch;
  bool ran_commands = false;
  /// Unset if OAuth does not apply.
  std::optional<transports::credential_key> key;
  protocol::bearer token;
};
struct token_renewed {
  std::string renewal;
  result<protocol::bearer> token;
};

struct log_in {
  /// For `await_link` and `cancel_login`.
  std::uint64_t ticket = 0;
  protocol::launch server;
  milliseconds timeout{0};
  std::string confirmed_issuer;
};
struct await_link {
  std::uint64_t ticket = 0;
};
struct paste_redirect {
  std::string address;
};
struct cancel_login {
  std::uint64_t ticket = 0;
};
struct log_out {
  protocol::launch server;
};
struct link_ready {
  std::uint64_t login = 0;
  std::string link;
};
struct login_ended {
  std::uint64_t login = 0;
  /// As in `bearer::login`.
  result<std::string> outcome;
};
struct logins_changed {};
struct logins_read {
  std::uint64_t changes = 0;
  std::map<transports::credential_key, std::string> logins;
};

}  // namespace troupe::actors
