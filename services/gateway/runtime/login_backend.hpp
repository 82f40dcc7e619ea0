#pragma once

#include <functional>
#include <memory>
#include <string>

#include <troupe/result.hpp>

#include "protocol/launch.hpp"

namespace troupe::oauth {
class credential_store;
}

namespace troupe::serving {

/// What people's logins need of the host. Thread-safe.
struct login_backend {
  std::shared_ptr<oauth::credential_store> tokens;
  /// Fills in a server's entry, without a token. It blocks.
  std::function<result<protocol::launch>(const std::string& server)> resolve;
  /// Tells the host's servers that a login may have changed.
  std::function<void()> announce;
};

}  // namespace troupe::serving
