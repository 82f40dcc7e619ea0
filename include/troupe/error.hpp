#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <troupe/json_text.hpp>

namespace troupe {

/// Why an operation failed. The names, as `to_string` gives them, are stable.
enum class errc : std::uint8_t {
  server_error,     ///< The server answered with an error, or with something unreadable.
  limit,            ///< A size or count limit, which the message names.
  cancelled,        ///< Cancelled by the caller, a disconnect or shutdown.
  usage,            ///< The request itself is wrong.
  config,           ///< A configuration file or entry is wrong.
  unknown_server,   ///< No server has that name.
  unknown_tool,     ///< No tool of that name is on offer.
  server_removed,   ///< The server was removed.
  server_disabled,  ///< The server is switched off.
  untrusted,        ///< The entry, or the folder whose code it needs, has not been trusted.
  needs_auth,       ///< The server needs a login.
  denied,           ///< The host's policy refused the call, or the server its credentials.
  unreachable,      ///< The server could not be started or reached.
  suspended,        ///< The server crashed too often and waits for a manual reconnect.
  timeout,          ///< A time limit, which the message names.
  connection_lost,  ///< The connection ended before the answer.
  unknown_chat,     ///< No chat has that id.
  state_lost,       ///< The server was restarted since the caller's last write to it.
};

/// What is known about a request that failed.
enum class delivery : std::uint8_t {
  not_sent,      ///< It never ran, so repeating it is safe.
  may_have_run,  ///< The server may have acted on it.
};

/// Why an operation failed, and whether it is safe to repeat.
struct error {
  /// Programs should branch on this, not on the message.
  errc code = errc::server_error;
  /// For people; may have several lines. Control characters from a server are escaped.
  std::string message;
  /// Whether the request is safe to repeat.
  troupe::delivery delivery = delivery::not_sent;
  /// The server's own JSON-RPC error object, if it sent one.
  json_text rpc;

  bool operator==(const error&) const = default;
};

/// The enumerator's name, as in JSON output.
std::string_view to_string(errc code);
std::string_view to_string(delivery value);

}  // namespace troupe
