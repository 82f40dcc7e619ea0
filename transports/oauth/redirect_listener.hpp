#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "transports/oauth/web/deadline.hpp"

namespace troupe::oauth {

/// A browser that has sent its request and waits for a page.
struct visit {
  transports::unique_fd socket;
  /// Path and query once the request is whole; until then, all that has arrived.
  std::string target;

  /// Sends plain text and hangs up.
  void answer(std::string_view status, const std::string& text);
};

/// Where the browser comes back to, on loopback only. It holds at most 16 connections of 64 KiB,
/// and drops the oldest for a new one, so idle ones shut nobody out.
class redirect_listener {
 public:
  /// Listens for `redirect_uri`, or on a free port if that is empty. For an HTTPS address it does
  /// not listen at all, and the redirect has to be pasted.
  static result<redirect_listener> open(const std::string& redirect_uri);

  const std::string& redirect_uri() const { return redirect_uri_; }

  /// Blocks until there is a request or, giving none, until `other` is raised.
  result<std::optional<visit>> next(const flag& other, deadline& limit);

 private:
  void admit(int listener);

  std::string redirect_uri_;
  std::vector<transports::unique_fd> listeners_;
  std::deque<visit> arriving_;
};

}  // namespace troupe::oauth
