#pragma once

// What changes in a request on its way to a server, and in the answer on its way back.

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/result.hpp>

#include "protocol/client/gateway_call_context.hpp"
#include "protocol/client/rpc_writer.hpp"
#include "protocol/serving/envelope.hpp"
#include "protocol/serving/incoming_message.hpp"

namespace troupe::protocol {

/// Marks a `requestState` as a server's own, on its way through a modern client.
constexpr std::string_view server_state_prefix = "server:";

/// `object` with `key` set to a string, in front, and without the members in `dropped`.
std::string with_member(json_view object, std::string_view key, std::string_view content,
                        std::initializer_list<std::string_view> dropped = {});

/// `object` without the members in `dropped`.
std::string without_members(json_view object, std::initializer_list<std::string_view> dropped);

/// `object` with the JSON text `value` in the place of `member`, which lies within it.
std::string with_value(json_view object, json_view member, std::string_view value);

/// What the servers behind an endpoint are told of a client that has declared these capabilities.
relayed_capabilities capabilities_to_relay(json_view declared, bool is_one_server);

/// The `params` of a prompt or a read for the server, whose own name for the subject is `content`.
json_text forwarded_params(json_view params, std::string_view key, std::string_view content);

/// The `params` of a completion for the server.
json_text forwarded_completion(json_view params, std::string_view key, std::string_view content);

/// Fills in the members that come from the request. The caller adds those that name the client.
gateway_call_context call_context_for(const client_declaration& client,
                                      const request_params& params);

/// Puts `server_state_prefix` in front of the `requestState` of an `input_required` result.
json_text with_marked_state(const json_text& result);

/// The error for the client. A server's own error is passed on. Of Troupe's errors, a `remote`
/// client gets only the first line, without the server's stderr or the path of its configuration.
rpc_error rpc_error_for(const error& failure, std::string_view method, bool modern, bool remote);

/// The `params` of each elicitation that a legacy server's -32042 demands, for a modern client.
std::vector<std::string> demanded_elicitations(const error& failure);

}  // namespace troupe::protocol
