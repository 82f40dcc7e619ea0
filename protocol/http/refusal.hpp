#pragma once

// Interprets an HTTP response that does not carry the expected MCP messages.

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include <troupe/error.hpp>

#include "protocol/wire/rpc.hpp"

namespace troupe::protocol {

/// An HTTP response that carries no MCP reply.
struct unexpected_response {
  int status = 0;
  std::string media_type;
  /// The start of the body is enough.
  std::string body;
  /// Where it came from, if that is another origin.
  std::string other_origin;
  std::optional<std::chrono::seconds> retry_after;
};

/// What matters about the request that got an `unexpected_response`.
struct sent_request {
  /// 0 unless it was a request.
  request_id id = 0;
  bool modern = false;
  /// `server/discover` or `initialize`.
  bool opening = false;
  bool in_session = false;
};

/// The verdict on an `unexpected_response`.
struct http_refusal {
  enum class kind : std::uint8_t {
    rpc_error,        ///< A JSON-RPC error for this very request.
    session_expired,  ///< Not run; a new session will do.
    other_era,        ///< Not run: the server has been replaced by one that speaks differently.
    unavailable,      ///< Whatever is in front of the server cannot reach it.
    failed,
  };

  kind what = kind::failed;
  /// Its message completes "the server ...".
  error failure;
  /// Whether an HTTP+SSE server would have answered so.
  bool suggests_sse_transport = false;
};

http_refusal classify_response(const sent_request& asked, const unexpected_response& answer);

/// Whether a JSON-RPC error may be about the session, and not about its own request.
bool mentions_session(json_view rpc_error);

}  // namespace troupe::protocol
