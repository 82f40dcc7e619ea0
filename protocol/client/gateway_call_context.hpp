#pragma once

#include <cstdint>
#include <string>

namespace troupe::protocol {

/// What a call carries when a gateway makes it for a client.
struct gateway_call_context {
  /// Tells the clients of one scope apart.
  std::uint64_t client = 0;
  /// What that client can be asked, as a capabilities object.
  std::string capabilities;
  /// The least severe level of logs that it wants; empty for none.
  std::string log_level;
  /// More members for a modern server's `params`, each after a comma.
  std::string resumption;
  /// Whether `input_required` ends the call, for the client to answer and retry by itself.
  bool takes_input_requests = false;
  /// Whether it may call tools that are hidden from its scope.
  bool sees_hidden = false;
  /// The `client_id` of the person, chat or connection that the gateway serves; 0 for the host's.
  std::uint64_t on_behalf_of = 0;
  bool is_person = false;
  /// Whether a legacy client has set `log_level`, or a modern one sent it.
  bool has_chosen_log_level = false;
  /// For a legacy server: the client's own `task` member of `params`, after a comma.
  std::string task;
  /// Whether the person has signed in, so that no other login may stand in for theirs.
  bool needs_own_login = false;
};

}  // namespace troupe::protocol
