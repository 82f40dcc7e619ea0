#pragma once

// Lists the copies that the daemon's host runs, and acts on one by its number.

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <troupe/host.hpp>

#include "services/daemon/server_copies.hpp"

namespace troupe::services {

/// Sorted by name, then oldest first. `viewer` and `project` choose the copy that the others of its
/// name are compared with.
pending<std::vector<daemon::running_copy>> list_copies(const host& owner, std::uint64_t viewer,
                                                       const std::string& project = {});
pending<std::string> log_of_copy(const host& owner, std::uint64_t copy);
pending<void> reconnect_copy(const host& owner, std::uint64_t copy);
/// Its calls fail. A client that needs the server again gets another copy.
pending<void> stop_copy(const host& owner, std::uint64_t copy);
/// The definitions, as a JSON array.
pending<std::string> tools_of_copy(const host& owner, std::uint64_t copy);

/// A request for `call_copy`. `body` is a tool's arguments, or another method's `params`.
struct copy_request {
  std::string method;
  std::string tool;
  json_text body;
};

/// Sends a request to that very copy, whoever owns it, and calls `done` on any thread. Dropping the
/// result cancels the call, and must happen before `owner` ends.
std::shared_ptr<void> call_copy(const host& owner, std::uint64_t copy, copy_request asked,
                                std::function<void(result<json_text>)> done);

}  // namespace troupe::services
