#pragma once

// Who may use a gateway, and for what.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/settings.hpp>

#include "protocol/http/fields.hpp"
#include "protocol/time.hpp"

namespace troupe::protocol {

/// Patterns over `server__name`. Unset allows everything.
using allow_list = std::optional<std::vector<std::string>>;

/// The two halves of a pattern match the two names separately, so `a__*` does not allow a server
/// `a__b`. An empty `name` stands for the whole server.
bool allows(const allow_list& patterns, std::string_view server, std::string_view name);

/// Whether any name of that server could be allowed.
bool allows_some_of(const allow_list& patterns, std::string_view server);

/// The secret in an `Authorization` header; empty unless its scheme is `Bearer`.
std::string_view bearer_secret(std::string_view authorization);

/// Where a gateway listens.
struct bound_host {
  bool loopback = true;
  /// The names that it goes by, in lower case.
  std::vector<std::string> names;
};

/// Whether a `Host` header means this gateway, and not a name used for DNS rebinding.
bool is_own_host(std::string_view header, const bound_host& here, const gateway_settings& rules);

enum class origin_verdict : unsigned char { own, listed, foreign };
origin_verdict classify_origin(std::string_view origin, std::string_view host_header,
                               const gateway_settings& rules);

/// The client's address: `peer`, or, if that is a trusted proxy, the last address in
/// `X-Forwarded-For` that is not one. Earlier addresses are the client's own claim.
std::string client_address(const std::string& peer, const header_list& headers,
                           const gateway_settings& rules);

/// A token bucket: it admits a burst of one second's calls, and then `per_second` a second.
class rate_limit {
 public:
  /// Zero admits everything.
  bool admit(time_point now, std::size_t per_second);

 private:
  /// When the bucket will be full again.
  time_point settled_at_;
};

}  // namespace troupe::protocol
