#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <troupe/result.hpp>

namespace troupe::protocol {

/// An absolute `http` or `https` address, without its fragment.
struct url {
  bool secure = false;
  /// In lower case; an IPv6 address has no brackets.
  std::string host;
  std::uint16_t port = 0;
  /// Path and query, beginning with a slash. Bytes that a request line cannot hold are encoded.
  std::string target;
  /// `name:password`, decoded; usually empty.
  std::string user_info;

  /// As in a `Host` header, so without the scheme's own port.
  std::string authority() const;
  std::string origin() const;
  std::string_view path() const;
  /// Without `user_info`.
  std::string text() const { return origin() + target; }
  /// Also without the query, which may hold a secret.
  std::string shown() const { return origin().append(path()); }

  bool operator==(const url&) const = default;
};

/// Fails with `config`, in words that follow "the URL" and do not repeat it.
result<url> parse_url(std::string_view text);

/// Where a reference, such as a `Location`, leads from `base`.
result<url> resolve_url(const url& base, std::string_view reference);

bool same_origin(const url& a, const url& b);

/// `localhost`, a name below it, or a loopback address.
bool is_loopback(std::string_view host);

/// Encodes all but letters, digits and `-._~`.
std::string percent_encode(std::string_view text);
/// Leaves a `%` that starts no escape as it is.
std::string percent_decode(std::string_view text);

}  // namespace troupe::protocol
