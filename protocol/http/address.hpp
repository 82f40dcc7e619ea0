#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace troupe::protocol {

/// An IPv4 address is held in its mapped form, `::ffff:a.b.c.d`.
using ip_address = std::array<std::uint8_t, 16>;

std::optional<ip_address> parse_address(std::string_view text);

constexpr bool is_ipv4(const ip_address& address) {
  for (std::size_t index = 0; index < 12; ++index)
    if (address[index] != (index < 10 ? 0 : 0xff)) return false;
  return true;
}

/// `range` is an address, with or without `/BITS`. False if it is anything else.
bool in_range(const ip_address& address, std::string_view range);

}  // namespace troupe::protocol
