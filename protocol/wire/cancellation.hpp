#pragma once

#include <string>
#include <string_view>

#include "protocol/json/writer.hpp"
#include "protocol/wire/frame.hpp"

namespace troupe::protocol {

/// `notifications/cancelled` for the request whose id is that JSON text.
inline std::string write_cancellation(std::string_view id, std::string_view reason = {}) {
  object_writer params;
  params.raw("requestId", id);
  if (!reason.empty()) params.string("reason", reason);
  return write_notification("notifications/cancelled", params.str());
}

/// That notification as if the peer had sent it, for a transport that knows that the peer gave up.
inline frame cancellation_frame(std::string_view id) {
  return {frame::kind::message, unchecked_json(write_cancellation(id))};
}

}  // namespace troupe::protocol
