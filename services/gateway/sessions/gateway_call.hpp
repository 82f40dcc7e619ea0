#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <troupe/gateway.hpp>

#include "protocol/gateway/client_view.hpp"
#include "protocol/gateway/otlp.hpp"
#include "protocol/serving/incoming_request_record.hpp"
#include "services/gateway/mcp_session.hpp"

namespace troupe::serving {

class client_session;
struct awaited_login;

/// The gateway's one record of a call. Its `server_session` finds it by the client's JSON-RPC id,
/// and the `session_manager` by its ticket. It outlives a cancellation, and even its session, until
/// the scope actor has answered, because the audit needs the outcome.
struct gateway_call : protocol::incoming_request_record {
  /// Set if the transport has looked the tool up already.
  std::optional<protocol::server_item> known_tool;

  /// The call's number among the actors while the scope actor has it, and otherwise 0.
  std::uint64_t ticket = 0;
  std::weak_ptr<client_session> session;
  protocol::time_point forwarded_at;
  call_record audit;
  request_origin origin;
  /// Whether it is for a tool that its server has listed, whose name may therefore be a label.
  bool is_listed_tool = false;
  /// Null while tracing is off.
  std::unique_ptr<protocol::call_span> span;

  /// Whether the client has asked for a task of its own.
  bool makes_task = false;
  /// For a read of an MCP App that the client knows by another URI.
  std::string own_app_uri;

  /// How many URLs the user must still agree to visit before the call is forwarded again.
  std::size_t consents_missing = 0;
  /// For a person who has to log in to the server first.
  int logins_offered = 0;
  bool is_login_tool = false;
  std::shared_ptr<awaited_login> login;
  /// The questions that the gateway's owner has been asked, each with its handle.
  std::vector<std::pair<std::uint64_t, std::shared_ptr<void>>> owners_questions;
};

using gateway_call_ptr = std::shared_ptr<gateway_call>;

}  // namespace troupe::serving
