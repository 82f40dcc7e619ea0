#pragma once

#include <string>
#include <string_view>

#include "protocol/http/fields.hpp"
#include "protocol/http/url.hpp"

namespace troupe::transports {

/// The value of `Authorization` for a URL's `name:password`.
std::string basic_authorization(const protocol::url& holder);

/// Pass `proxy` if the request goes to a proxy without a tunnel. `headers` must be valid, and
/// cannot replace those that frame the message.
std::string write_request_head(std::string_view method, const protocol::url& target,
                               const protocol::url* proxy, const protocol::header_list& defaults,
                               const protocol::header_list& headers, std::size_t body_bytes);

/// Asks a proxy for a tunnel.
std::string write_connect_head(const protocol::url& target, const protocol::url& proxy);

/// `host:port`, even for the scheme's own port.
std::string host_and_port(const protocol::url& place);

}  // namespace troupe::transports
