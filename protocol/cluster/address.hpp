#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/text/ascii.hpp"

namespace troupe::protocol {

struct host_and_port {
  /// Without the brackets of an IPv6 address.
  std::string host;
  std::uint16_t port = 0;
};

/// No value unless `address` is `HOST:PORT`.
inline std::optional<host_and_port> split_address(std::string_view address) {
  const auto colon = address.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  auto host = address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  host_and_port parts{std::string{host}};
  const auto* last = address.data() + address.size();
  const auto [end, wrong] = std::from_chars(address.data() + colon + 1, last, parts.port);
  const bool plain =
      std::ranges::all_of(host, [](char c) { return is_alphanumeric(c) || is_one_of(c, "-_.:%"); });
  if (host.empty() || !plain || wrong != std::errc{} || end != last) return std::nullopt;
  return parts;
}

/// A member's name is also that of a folder, and stands in a certificate.
inline bool is_member_name(std::string_view name) {
  return !name.empty() && name.size() <= 63 && is_alphanumeric(name.front()) &&
         std::ranges::all_of(name,
                             [](char c) { return is_alphanumeric(c) || is_one_of(c, "-_."); });
}

constexpr auto member_name_rule =
    "needs a name of up to 63 letters, digits, '-', '_' and '.', with a letter or digit first";

}  // namespace troupe::protocol
