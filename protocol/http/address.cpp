#include "protocol/http/address.hpp"

#include <arpa/inet.h>

#include <charconv>
#include <string>

namespace troupe::protocol {

std::optional<ip_address> parse_address(std::string_view text) {
  const auto as_v6 =
      (text.find(':') == std::string_view::npos ? "::ffff:" : "") + std::string{text};
  ip_address address{};
  if (text.find_first_of(".:") == std::string_view::npos ||
      text.find('\0') != std::string_view::npos ||
      inet_pton(AF_INET6, as_v6.c_str(), address.data()) != 1)
    return std::nullopt;
  return address;
}

bool in_range(const ip_address& address, std::string_view range) {
  constexpr std::size_t all_bits = 128;
  constexpr std::size_t mapped_prefix_bits = 96;
  const auto first = range.substr(0, range.find('/'));
  const auto base = parse_address(first);
  if (!base) return false;
  auto bits = all_bits;
  if (first.size() < range.size()) {
    const auto* end = range.data() + range.size();
    const auto read = std::from_chars(range.data() + first.size() + 1, end, bits);
    if (read.ec != std::errc{} || read.ptr != end || bits > all_bits) return false;
    if (first.find(':') == std::string_view::npos) bits += mapped_prefix_bits;
  }
  if (bits > all_bits) return false;
  for (std::size_t bit = 0; bit < bits; ++bit)
    if (((address[bit / 8] ^ (*base)[bit / 8]) & (0x80U >> bit % 8)) != 0) return false;
  return true;
}

}  // namespace troupe::protocol
