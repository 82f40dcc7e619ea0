#pragma once

#include <vector>

#include <troupe/settings.hpp>

#include "protocol/oauth/jwt.hpp"
#include "services/gateway/context.hpp"
#include "services/gateway/sign_on/background_work.hpp"
#include "transports/io/timer.hpp"

namespace troupe::serving {

/// The identity provider's keys. They are fetched again when a token needs another, and when they
/// are used after five minutes, so that an idle gateway does nothing.
class key_cache {
 public:
  /// `on_change` is called when the keys differ from the ones before.
  key_cache(gateway_context& context, oidc_settings oidc, std::function<void()> on_change);

  /// Null if there are none, or if they are so old that a request should wait for new ones.
  const oauth::key_set* current();
  /// Calls `then` after a fetch that begins from now on. False if too many wait already.
  bool after_fetch(std::function<void()> then);
  /// Gives up those that wait, for a cache that is being replaced.
  std::vector<std::function<void()>> take_waiting();
  /// Whether a request should not wait, since the issuer has only just failed to answer.
  bool has_just_failed() const;

 private:
  void fetch_soon();
  void fetch();
  void on_fetched(const result<oauth::key_set>& fetched);

  gateway_context& context_;
  const oidc_settings oidc_;
  const std::function<void()> on_change_;
  oauth::key_set keys_;
  protocol::time_point fetched_at_;
  /// When the last fetch ended, and why it failed, if it did.
  protocol::time_point tried_at_;
  std::string failure_;
  bool is_fetching_ = false;
  std::vector<std::function<void()>> awaiting_this_fetch_, awaiting_next_fetch_;
  transports::timer next_fetch_;
  background_work work_;
};

}  // namespace troupe::serving
