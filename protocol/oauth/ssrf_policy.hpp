#pragma once

// Where OAuth requests may go. A server names their addresses, and must not be able to aim them at
// a network that it is not in itself.

#include <cstdint>
#include <vector>

#include "protocol/http/address.hpp"
#include "protocol/http/url.hpp"

namespace troupe::oauth {

/// The zones, from the outside in. `reserved` has the link-local and cloud metadata addresses, and
/// is never open.
enum class network_zone : std::uint8_t { internet, private_network, this_machine, reserved };

network_zone zone_of(const protocol::ip_address& address);

/// Decides which URLs and addresses the requests of one login may go to.
class ssrf_policy {
 public:
  /// The user wrote this address down, so requests may go to its origin wherever that is.
  void trust(const protocol::url& configured);

  /// A connection to `target` was made at `peer`. If it is trusted, its zone is open from now on.
  void note_contact(const protocol::url& target, const protocol::ip_address& peer);

  /// The innermost open zone. A login saves it, and its refreshes open it again.
  network_zone innermost() const { return innermost_; }
  void open(network_zone inner);

  /// Checks what the URL itself says. Only a trusted origin may be plain HTTP on another machine,
  /// and not for what is `confidential`. Fails with `denied`.
  result<void> check(const protocol::url& target, bool confidential) const;

  /// Checks an address that the target's name resolved to.
  result<void> check_address(const protocol::url& target, const protocol::ip_address& peer) const;

 private:
  bool trusts(const protocol::url& target) const;
  result<void> check_zone(const protocol::url& target, network_zone place) const;

  std::vector<protocol::url> trusted_;
  network_zone innermost_ = network_zone::internet;
};

}  // namespace troupe::oauth
