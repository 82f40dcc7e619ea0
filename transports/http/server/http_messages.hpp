#pragma once

#include <string>

#include "protocol/http/fields.hpp"
#include "protocol/text/spliced_text.hpp"

namespace troupe::transports {

/// A request that an `http_server` has read.
struct inbound_request {
  std::string method;
  /// Path and query, as they were sent.
  std::string target;
  protocol::header_list headers;
  std::string body;
  /// Whether a process of this user sent it, and whether one of root did. Both are false without
  /// `http_server_options::identifies_users`.
  bool from_own_user = false;
  bool from_root = false;
  /// Whether it is known that a process of any other user sent it.
  bool from_other_user = false;
  /// The IP address at the other end of the connection; empty unless that is TCP.
  std::string peer;
};

/// A whole response for an `http_server` to write.
struct outbound_response {
  int status = 200;
  std::string content_type;
  protocol::spliced_text body;
  protocol::header_list headers;
};

/// A response whose body is one line of plain text.
inline outbound_response plain_response(int status, const std::string& text) {
  return {status, "text/plain; charset=utf-8", text + '\n'};
}

}  // namespace troupe::transports
