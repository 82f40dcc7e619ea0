#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/result.hpp>

#include "protocol/json/view.hpp"

struct _cjose_jwk_int;  // NOLINT(bugprone-reserved-identifier): the library's name.

namespace troupe::oauth {

/// The public keys of an issuer's JWK Set with which tokens may be signed. Immutable.
class key_set {
 public:
  key_set() = default;
  /// Leaves out the keys that are symmetric, weak, unreadable or not for signatures.
  explicit key_set(protocol::json_view document);

  bool empty() const { return keys_.empty(); }
  /// Equal for equal keys.
  const std::string& text() const { return text_; }

  /// Gives the claims of a JWT that one of these keys has signed with RSA or ECDSA. Fails with
  /// `needs_auth` if other keys might verify it, and otherwise with `denied`.
  result<json_text> verify(std::string_view token) const;

 private:
  struct key {
    std::string id;
    /// Empty if the key names none.
    std::string algorithm;
    std::string type;
    std::shared_ptr<_cjose_jwk_int> parsed;
  };

  std::vector<key> keys_;
  std::string text_;
};

/// Checks `iss`, `aud`, `exp` and `nbf`, and gives the time of `exp`. Times are since 1970. Fails
/// with `denied`, in words that follow "the token" and repeat nothing of it.
result<std::chrono::milliseconds> check_claims(protocol::json_view claims, std::string_view issuer,
                                               std::string_view audience,
                                               std::chrono::milliseconds now);

/// The claim of that name or else, if the name has dots, the one that it leads to.
protocol::json_view claim_at(protocol::json_view claims, std::string_view name);

}  // namespace troupe::oauth
