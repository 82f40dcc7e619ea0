#include "protocol/oauth/ssrf_policy.hpp"

#include <algorithm>
#include <initializer_list>

#include "protocol/oauth/form.hpp"
#include "protocol/text/ascii.hpp"

namespace troupe::oauth {
namespace {

/// Such as `2130706433` or `0x7f.1`, which a proxy or a browser would read as an address.
bool is_disguised_address(std::string_view host) {
  if (host.ends_with('.')) host.remove_suffix(1);
  const auto last = host.substr(host.rfind('.') + 1);
  return last.starts_with("0x") || std::ranges::all_of(last, protocol::is_digit);
}

}  // namespace

network_zone zone_of(const protocol::ip_address& address) {
  const auto within = [&](std::initializer_list<std::string_view> ranges) {
    return std::ranges::any_of(
        ranges, [&](std::string_view range) { return protocol::in_range(address, range); });
  };
  if (within({"64:ff9b::/96"})) {
    // NAT64 leads to the IPv4 address in the last four bytes.
    protocol::ip_address mapped{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
    std::copy(address.end() - 4, address.end(), mapped.end() - 4);
    return zone_of(mapped);
  }
  if (within({"127.0.0.0/8", "::1"})) return network_zone::this_machine;
  if (within({"0.0.0.0/8", "169.254.0.0/16", "100.100.100.200", "168.63.129.16", "192.0.0.0/24",
              "224.0.0.0/3", "::/96", "fe80::/10", "ff00::/8", "fd00:ec2::/32"}))
    return network_zone::reserved;
  if (within({"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "198.18.0.0/15",
              "fc00::/7", "fec0::/10", "64:ff9b:1::/48"}))
    return network_zone::private_network;
  return network_zone::internet;
}

void ssrf_policy::trust(const protocol::url& configured) {
  trusted_.push_back(configured);
  if (protocol::is_loopback(configured.host)) open(network_zone::this_machine);
}

void ssrf_policy::note_contact(const protocol::url& target, const protocol::ip_address& peer) {
  if (!trusts(target)) return;
  // Without TLS, nothing shows that the name's owner is really on this machine.
  open(target.secure ? zone_of(peer) : std::min(zone_of(peer), network_zone::private_network));
}

void ssrf_policy::open(network_zone inner) {
  if (inner < network_zone::reserved) innermost_ = std::max(innermost_, inner);
}

result<void> ssrf_policy::check(const protocol::url& target, bool confidential) const {
  const bool is_local = protocol::is_loopback(target.host);
  if (!target.secure && !is_local && (confidential || !trusts(target)))
    return error{errc::denied,
                 "OAuth will not use " + excerpt(target.shown()) + ", which is not HTTPS"};
  if (is_local) return check_zone(target, network_zone::this_machine);
  if (const auto address = protocol::parse_address(target.host))
    return check_address(target, *address);
  return check_zone(
      target, is_disguised_address(target.host) ? network_zone::reserved : network_zone::internet);
}

result<void> ssrf_policy::check_address(const protocol::url& target,
                                        const protocol::ip_address& peer) const {
  return check_zone(target, zone_of(peer));
}

bool ssrf_policy::trusts(const protocol::url& target) const {
  return std::ranges::any_of(
      trusted_, [&](const protocol::url& known) { return protocol::same_origin(known, target); });
}

result<void> ssrf_policy::check_zone(const protocol::url& target, network_zone place) const {
  if (place <= innermost_ || trusts(target)) return {};
  const auto refusal = "OAuth will not use " + excerpt(target.shown()) + ", which is ";
  if (place == network_zone::reserved)
    return error{errc::denied, refusal + "at a reserved address"};
  return error{
      errc::denied,
      refusal + (place == network_zone::this_machine ? "on this machine" : "in a private network") +
          " while the server is not; if that is right, name its issuer in oauth.issuer"};
}

}  // namespace troupe::oauth
