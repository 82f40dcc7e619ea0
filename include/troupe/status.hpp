#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/config.hpp>

namespace troupe {

/// A server's connection state.
enum class server_status : std::uint8_t {
  disabled,      ///< Switched off in its entry.
  untrusted,     ///< Its entry, or the folder whose code it needs, has not been trusted.
  idle,          ///< Not running; starts when it is needed.
  connecting,    ///< Starting for the first time.
  connected,     ///< Ready for calls.
  reconnecting,  ///< Lost or timed out, and being tried again.
  needs_auth,    ///< Waiting for a login.
  failed,        ///< Given up on, until a call, connect or reconnect asks again.
  suspended,     ///< Stopped by the breaker, until a reconnect or a new configuration.
  removed,       ///< Removed; `host::connect` revives it.
};

/// As in JSON output: the enumerator's name, but `needs-auth`.
std::string_view to_string(server_status status);

/// One server at one moment.
struct server_info {
  std::string name;
  transport_kind transport = transport_kind::stdio;
  server_status status = server_status::idle;
  /// After the entry's filters. Tools stay listed while the connection is down.
  std::size_t tool_count = 0;
  /// Whether the tools on offer are those of an earlier run.
  bool tools_cached = false;
  /// Empty before the first handshake.
  std::string protocol_version;
  /// Why the server is not connected, if something went wrong.
  std::optional<troupe::error> error;
  /// The node that it runs on; empty if there is none.
  std::string node;
  /// Whether a first launch is past its start-up timeout, and is kept for `first_launch_timeout`.
  bool may_be_installing = false;
  /// Set while it runs on its earlier entry because the changed one has failed. See
  /// `host_options::connect_before_replacing`.
  std::optional<troupe::error> change_error;

  bool operator==(const server_info&) const = default;
};

/// All that is known about one server.
struct server_details {
  server_info info;
  /// With variables unexpanded.
  server_config config;
  /// As the server declared them; empty before the first handshake.
  json_text capabilities;
  /// The URIs of the resources that Troupe is subscribed to.
  std::vector<std::string> subscriptions;
  /// Every tool definition that the server listed, those filtered out or unusable included.
  std::vector<json_text> raw_tools;
};

/// An entry with its variables and credentials filled in. Holds secrets.
struct resolved_server {
  std::string command;
  std::vector<std::string> args;
  std::string cwd;
  /// The whole environment of the child.
  string_map environment;
  std::string url;
  string_map headers;
};

/// The state of the servers when a wait for them ended. Names are sorted; idle, disabled, untrusted
/// and removed servers are in no list.
struct ready_report {
  std::vector<std::string> connected;
  std::vector<std::string> pending;
  std::vector<std::string> failed;
  /// From the start of the load until the last server settled, or until now if some have not.
  milliseconds duration{0};
  /// By name: why each failed or untrusted server is not connected, and the last failure of each
  /// pending one that has had any.
  std::map<std::string, error> reasons;
};

}  // namespace troupe
