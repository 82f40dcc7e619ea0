#pragma once

// The rules of single sign-on: where a gateway is, what it tells clients, and what groups give.

#include <troupe/result.hpp>
#include <troupe/settings.hpp>

#include "protocol/http/url.hpp"

namespace troupe::protocol {

/// The gateway as an OAuth protected resource.
struct protected_resource {
  /// Fails with `config` if `rules.oidc`, which must be set, is incomplete or unsafe.
  static result<protected_resource> of(const gateway_settings& rules);

  /// The value of `WWW-Authenticate`. `problem` is empty if the request had no token, and otherwise
  /// has no quotation mark.
  std::string challenge(std::string_view problem) const;
  /// The document of RFC 9728.
  std::string metadata() const;

  oidc_settings oidc;
  /// Its path is `/`.
  url origin;
};

/// The rights of all these groups together, or nothing if none of them is configured. The rate is
/// always set.
std::optional<oidc_group> rights_of(const std::vector<std::string>& groups,
                                    const gateway_settings& rules);

}  // namespace troupe::protocol
