#pragma once

#include <string>
#include <string_view>

#include "protocol/launch.hpp"

namespace troupe::oauth {

/// The parameters of the `Bearer` challenge in a `WWW-Authenticate` header, or else of the `DPoP`
/// one. Each may be empty.
struct bearer_challenge {
  std::string error;
  std::string scope;
  std::string resource_metadata;
  /// Whether the server offers `DPoP`, and not `Bearer`.
  bool wants_dpop = false;

  bool wants_more_scope() const { return error == "insufficient_scope"; }
};

bearer_challenge parse_challenge(std::string_view header);

/// What a server's challenges have said so far, for its next login.
struct challenge_hints {
  std::string resource_metadata;
  /// The scope that any access needs, and the scopes that single calls have asked for beyond that.
  std::string scope;
  std::string further_scope;
  /// Is not stored, because each login asks the server again.
  bool wants_dpop = false;

  void add(const bearer_challenge& seen, bool for_one_call);

  std::string text() const;
  static challenge_hints from_text(std::string text);
};

/// Whether a person has to log in, as opposed to Troupe getting tokens by itself.
bool is_interactive(const oauth_config& config);

/// The error for a refusal when there are no other credentials to try.
error error_for_challenge(const protocol::challenge& refused,
                          const protocol::oauth_parameters& parameters);

}  // namespace troupe::oauth
