#pragma once

#include <string>

#include "protocol/http/fields.hpp"
#include "transports/oauth/web/wire.hpp"

namespace troupe::oauth {

struct http_request {
  std::string method = "GET";
  protocol::header_list headers;
  std::string body;
  /// Leaves the answer's body unread, as it may be a stream.
  bool head_only = false;
};

struct http_response {
  int status = 0;
  protocol::header_list headers;
  std::string body;
  /// Whether a redirect has led to another origin.
  bool foreign = false;
};

/// Has cpp-httplib write one request on a wire that is open, and read the answer.
result<http_response> exchange(wire& line, const std::string& target, const http_request& request,
                               std::size_t header_bytes, deadline& limit);

}  // namespace troupe::oauth
