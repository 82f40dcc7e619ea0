#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "protocol/oauth/crypto.hpp"
#include "protocol/oauth/form.hpp"
#include "transports/oauth/web/deadline.hpp"

namespace troupe::oauth {

/// How one other thread reaches a login that is under way. Nothing here blocks.
class login_control {
 public:
  explicit login_control(std::string confirmed = {}) : confirmed_issuer(std::move(confirmed)) {}

  flag cancelled;
  const std::string state = random_token();
  /// As `login_options::confirmed_issuer`.
  const std::string confirmed_issuer;

  /// Whether the address answers this login. The first that does counts.
  bool paste(std::string_view address);

  /// `pasted_fields` may be read once this is raised.
  const flag& pasted() const { return pasted_; }
  const form& pasted_fields() const { return pasted_fields_; }

 private:
  flag pasted_;
  form pasted_fields_;
};

}  // namespace troupe::oauth
