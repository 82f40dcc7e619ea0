#pragma once

#include <cstdint>
#include <string>

#include <troupe/error.hpp>
#include <troupe/json_text.hpp>

#include "protocol/wire/rpc.hpp"

namespace troupe::protocol {

/// One message from a peer, or the report of one that could not be read or delivered.
struct frame {
  enum class kind : std::uint8_t {
    message,     ///< A JSON-RPC object in `text`, after the banner in `detail`. No batch.
    unreadable,  ///< Something that began as a reply but is not JSON; `detail` says why.
    over_limit,  ///< A reply that was dropped at the limit that `detail` names.
    unparsed,    ///< Anything else; `detail` is its start.
    // The rest come only over HTTP, where one request can fail alone.
    refused,  ///< The request did not run. `code` and `detail` say why, and `text` may be an error.
    broken,   ///< The same, but it may have run.
    stream_gap,  ///< Notifications may have been missed, and subscriptions forgotten.
  };

  kind what = kind::message;
  json_text text;
  std::string detail;
  /// For a reply that was lost: its id, or 0 if even that could not be made out. For a server's
  /// request or notification over HTTP: that of the request whose response it came in.
  request_id id = 0;
  errc code = errc::server_error;
};

}  // namespace troupe::protocol
