#pragma once

#include <unordered_map>

#include "protocol/gateway/sign_on.hpp"
#include "services/gateway/http/authenticator.hpp"
#include "services/gateway/sign_on/key_cache.hpp"

namespace troupe::serving {

/// Turns the identity provider's JWTs into people with rights. A token's signature is checked once.
///
/// A person's newest token decides their rights. All tokens that give those rights have one holder,
/// so a session outlasts a refresh, and is revoked with the holder when the rights change.
class jwt_authenticator {
 public:
  using holder = std::shared_ptr<token_holder>;

  /// `on_rights_ended` is called after a holder has been revoked, or its last token has expired.
  jwt_authenticator(gateway_context& context, protocol::protected_resource resource,
                    std::function<void()> on_rights_ended);
  /// Revokes every holder.
  ~jwt_authenticator();

  /// Call it when the groups or rates in the context's settings may have changed.
  void apply_groups();

  /// `digest` is the token's. Fails with `needs_auth` if newer keys might verify it, with
  /// `unreachable` if there are no keys, with `untrusted` for a person in no group, and otherwise
  /// with `denied`. The message follows "the token".
  result<holder> identify(std::string_view token, const std::string& digest);

  const protocol::protected_resource resource;
  key_cache keys;

 private:
  struct person {
    /// From the newest token.
    std::vector<std::string> groups;
    double issued_at = 0;
    std::optional<oidc_group> rights;
    holder current;
    /// When all of their tokens have expired, also those with other rights.
    milliseconds forget_at{0};
  };

  struct verified_token {
    holder who;
    milliseconds expires_at;
    bool has_group = false;
  };

  result<verified_token> verify(std::string_view token, const oauth::key_set& with);
  std::optional<oidc_group> rights_of(const std::vector<std::string>& groups) const;
  void give_rights(person& known, principal who, std::optional<oidc_group> rights);
  void sweep_by(milliseconds wall_time);
  void sweep();

  gateway_context& context_;
  const std::function<void()> on_rights_ended_;
  std::unordered_map<std::string, person> people_;
  std::unordered_map<std::string, verified_token> verified_;
  milliseconds sweep_at_ = milliseconds::max();
  transports::timer sweep_;
};

}  // namespace troupe::serving
