#pragma once

#include <atomic>
#include <future>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

#include "protocol/oauth/crypto.hpp"
#include "protocol/oauth/form.hpp"

namespace troupe::oauth {

/// Lets other threads cancel a login that is under way, or hand it the browser's redirect.
/// Thread-safe. Only `await_redirect` blocks.
class login_interrupt_handle {
 public:
  explicit login_interrupt_handle(std::string confirmed = {})
      : confirmed_issuer(std::move(confirmed)) {}

  std::stop_source cancellation;
  /// OAuth's `state` parameter. Any page can send a browser to the login's port, so only a redirect
  /// with this value counts.
  const std::string state = random_token();
  /// See `login_options::confirmed_issuer`.
  const std::string confirmed_issuer;

  /// Takes an address that the user has pasted. False unless it answers this login.
  bool paste(std::string_view address);

  /// Ends the wait. False, and nothing changes, if a redirect or a cancellation has ended it
  /// before.
  bool deliver(result<form> redirect);

  /// Gives the fields of the first redirect, or fails with `cancelled`. Call it once.
  result<form> await_redirect();

 private:
  std::promise<result<form>> redirect_;
  std::atomic<bool> delivered_{false};
};

}  // namespace troupe::oauth
