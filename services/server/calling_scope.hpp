#pragma once

#include <functional>
#include <optional>

#include <troupe/scope.hpp>

#include "protocol/client/call_origin.hpp"

namespace troupe::protocol {

/// It travels beside a request and not in it, so that no client can claim to be a scope.
struct calling_scope {
  /// Gives nothing once the host is gone.
  std::function<std::optional<scope>()> make_handle;
};

}  // namespace troupe::protocol
