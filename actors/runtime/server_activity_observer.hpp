#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "protocol/client/call_table.hpp"

namespace troupe::actors {

/// Is told what one copy of a server does, for `troupe calls` and `troupe ps`. Its server actor
/// calls it, so no member may block.
class server_activity_observer {
 public:
  virtual ~server_activity_observer() = default;

  /// The values that must be masked in what has been and will be recorded.
  virtual void on_secrets(const std::vector<std::string>& secrets) = 0;
  /// `process` is 0 for a server that is not a local process.
  virtual void on_connected(int process) = 0;
  virtual void on_disconnected() = 0;

  /// Returns a number other than 0, for one of the other two. A gateway has made the call if it
  /// `is_relayed`.
  virtual std::uint64_t on_call(const protocol::call_request& request, bool is_relayed) = 0;
  virtual void on_call_ended(std::uint64_t call, const protocol::reply& outcome) = 0;
  /// The call was not sent, and goes to another copy.
  virtual void on_call_returned(std::uint64_t call) = 0;
};

}  // namespace troupe::actors
