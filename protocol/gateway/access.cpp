#include "protocol/gateway/access.hpp"

#include <algorithm>

#include "protocol/http/address.hpp"
#include "protocol/http/url.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"
#include "protocol/tools/names.hpp"

namespace troupe::protocol {
namespace {

bool pattern_allows(std::string_view pattern, std::string_view server, std::string_view name) {
  constexpr std::string_view joint = "__";
  auto at = pattern.find(joint);
  if (at == std::string_view::npos)
    return matches_pattern(pattern, std::string{server}.append(joint).append(name));
  for (; at != std::string_view::npos; at = pattern.find(joint, at + 1))
    if (matches_pattern(pattern.substr(0, at), server) &&
        matches_pattern(pattern.substr(at + joint.size()), name))
      return true;
  return false;
}

std::string_view without_port(std::string_view authority) {
  const auto colon = authority.rfind(':');
  if (colon != std::string_view::npos && std::ranges::all_of(authority.substr(colon + 1), is_digit))
    authority = authority.substr(0, colon);
  const bool bracketed = authority.starts_with('[') && authority.ends_with(']');
  return bracketed ? authority.substr(1, authority.size() - 2) : authority;
}

}  // namespace

bool allows(const allow_list& patterns, std::string_view server, std::string_view name) {
  return !patterns || std::ranges::any_of(*patterns, [&](const std::string& pattern) {
    return pattern_allows(pattern, server, name);
  });
}

bool allows_some_of(const allow_list& patterns, std::string_view server) {
  return !patterns || std::ranges::any_of(*patterns, [&](const std::string& pattern) {
    auto at = pattern.find("__");
    if (at == std::string::npos)
      return server.starts_with(pattern.substr(0, pattern.find_first_of("*?")));
    for (; at != std::string::npos; at = pattern.find("__", at + 1))
      if (matches_pattern(pattern.substr(0, at), server)) return true;
    return false;
  });
}

std::string_view bearer_secret(std::string_view authorization) {
  constexpr std::string_view scheme = "Bearer ";
  if (!equals_ignoring_case(authorization.substr(0, scheme.size()), scheme)) return {};
  return trim(authorization.substr(scheme.size()));
}

bool is_own_host(std::string_view header, const bound_host& here, const gateway_settings& rules) {
  const auto name = lower_case(without_port(header));
  const auto is_name = [&](const std::string& known) {
    return equals_ignoring_case(without_port(known), name);
  };
  // An IP address is safe, because only a name can be rebound.
  return is_loopback(name) || (!here.loopback && parse_address(name)) ||
         std::ranges::any_of(here.names, is_name) ||
         std::ranges::any_of(rules.allowed_hosts, is_name);
}

origin_verdict classify_origin(std::string_view origin, std::string_view host_header,
                               const gateway_settings& rules) {
  const auto is_listed = [&](std::string_view listed) {
    return equals_ignoring_case(listed.substr(0, listed.size() - (listed.ends_with('/') ? 1 : 0)),
                                origin);
  };
  if (std::ranges::any_of(rules.allowed_origins, is_listed)) return origin_verdict::listed;
  const auto page = parse_url(origin);
  return page && equals_ignoring_case(page->authority(), host_header) ? origin_verdict::own
                                                                      : origin_verdict::foreign;
}

std::string client_address(const std::string& peer, const header_list& headers,
                           const gateway_settings& rules) {
  if (rules.trusted_proxies.empty()) return peer;
  const auto is_proxy = [&](std::string_view text) {
    const auto address = parse_address(text);
    return address && std::ranges::any_of(rules.trusted_proxies, [&](const std::string& range) {
             return in_range(*address, range);
           });
  };
  const auto forwarded = header_value(headers, "X-Forwarded-For");
  std::string_view client = peer;
  for (std::string_view rest = forwarded; !rest.empty() && is_proxy(client);) {
    const auto comma = rest.rfind(',');
    auto hop = trim(rest.substr(comma + 1));
    if (!parse_address(hop)) hop = without_port(hop);
    if (!parse_address(hop)) break;
    client = hop;
    rest = rest.substr(0, comma == std::string_view::npos ? 0 : comma);
  }
  return std::string{client};
}

bool rate_limit::admit(time_point now, std::size_t per_second) {
  if (per_second == 0) return true;
  constexpr time_point::duration second = std::chrono::seconds{1};
  const auto settled =
      std::max(settled_at_, now) + second / static_cast<time_point::rep>(per_second);
  if (settled - now > second) return false;
  settled_at_ = settled;
  return true;
}

}  // namespace troupe::protocol
