#include "protocol/http/network.hpp"

#include "protocol/http/address.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"

namespace troupe::protocol {
namespace {

/// An item of `no_proxy` is `*`, an address range, or a domain, with or without a port.
bool exempts(std::string_view item, const url& target) {
  if (item == "*") return true;
  const auto port = ':' + std::to_string(target.port);
  if (item.ends_with(port) && !parse_address(item)) item.remove_suffix(port.size());
  if (item.starts_with('[') && item.ends_with(']')) item = item.substr(1, item.size() - 2);
  if (const auto address = parse_address(target.host)) return in_range(*address, item);
  item.remove_prefix(std::min(item.size(), item.find_first_not_of("*.")));
  return !item.empty() && (target.host == item || target.host.ends_with('.' + std::string{item}));
}

}  // namespace

network_policy network_from(
    const std::function<std::optional<std::string>(std::string_view)>& variable) {
  const auto first_set = [&](std::initializer_list<std::string_view> names) {
    for (const auto name : names)
      if (const auto value = variable(name); value && !trim(*value).empty())
        return std::string{trim(*value)};
    return std::string{};
  };
  return {first_set({"http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"}),
          first_set({"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"}),
          first_set({"no_proxy", "NO_PROXY"}),
          {},
          first_set({"SSL_CERT_FILE"}),
          first_set({"SSL_CERT_DIR"})};
}

result<std::optional<url>> proxy_for(const url& target, const network_policy& policy) {
  const std::optional<url> direct;
  const auto& named = target.secure ? policy.https_proxy : policy.http_proxy;
  if (named.empty() || is_loopback(target.host)) return direct;
  const auto exemptions = lower_case(policy.no_proxy);
  for (std::string_view rest = exemptions; !rest.empty();) {
    const auto item = rest.substr(0, rest.find_first_of(", "));
    if (exempts(item, target)) return direct;
    rest.remove_prefix(std::min(rest.size(), item.size() + 1));
  }
  const auto proxy = parse_url(named.find("://") == std::string::npos ? "http://" + named : named);
  if (proxy && !proxy->secure) return std::optional{*proxy};
  return error{errc::config, std::string{"the proxy in "} +
                                 (target.secure ? "https_proxy" : "http_proxy") +
                                 " or all_proxy is not of the form http://HOST:PORT"};
}

bool is_redirect(int status) {
  return (status >= 301 && status <= 303) || status == 307 || status == 308;
}

result<url> follow_redirect(const url& from, bool is_get, int status, std::string_view location,
                            int followed) {
  constexpr int most_redirects = 5;
  const auto refusal = [&](const std::string& why) {
    return error{errc::unreachable, "redirected (HTTP " + std::to_string(status) + ") " + why};
  };
  if (location.empty()) return refusal("without saying where");
  auto to = resolve_url(from, location);
  if (!to) return refusal("to a URL that " + to.error().message);
  const auto place = "to " + escape_line(to->shown().substr(0, 200));
  if (!is_get && status != 307 && status != 308)
    return refusal(place + ", perhaps a login page; only 307 and 308 are followed for a POST");
  if (followed >= most_redirects)
    return refusal(place + ", over the limit of " + std::to_string(most_redirects) + " redirects");
  if (from.secure && !to->secure) return refusal(place + ", which is not HTTPS");
  if (is_loopback(to->host) && !is_loopback(from.host))
    return refusal(place + ", which is on this machine");
  return to;
}

}  // namespace troupe::protocol
