// The routes of Streamable HTTP. They check a request, and hand it to its client's transport.

#include <set>

#include "protocol/gateway/request_headers.hpp"
#include "protocol/json/validate.hpp"
#include "protocol/text/text.hpp"
#include "services/gateway/http/endpoint.hpp"
#include "transports/os/random_secret.hpp"

namespace troupe::serving {
namespace {

using protocol::incoming_message;
using protocol::json_view;
using protocol::rpc_message;
namespace rpc_code = protocol::rpc_code;

result<json_text> read_body(std::string body, std::size_t max_depth) {
  if (body.starts_with('{') && body.ends_with('}') && body.find('\n') == std::string::npos &&
      body.find('\r') == std::string::npos && protocol::is_plain_json(body, max_depth))
    return protocol::unchecked_json(std::move(body));
  auto parsed = json_text::parse(std::move(body));
  if (parsed && max_depth < limits{}.nesting_depth &&
      protocol::measure_json(parsed->text(), max_depth).verdict != protocol::json_verdict::valid)
    return error{errc::limit,
                 "JSON is nested deeper than " + std::to_string(max_depth) + " levels"};
  return parsed;
}

bool is_well_formed(const rpc_message& message) {
  if (!message.version.is("2.0")) return false;
  return message.is_reply() ||
         (message.method.is_string() && (message.id.empty() || protocol::is_valid_id(message.id)));
}

bool accepts_event_stream(const protocol::header_list& request) {
  const auto accepted = protocol::header_value(request, "Accept");
  return accepted.empty() || accepted.find("text/event-stream") != std::string::npos ||
         accepted.find("/*") != std::string::npos;
}

/// A JSON-RPC error as a response. `id` is JSON text, or empty.
transports::outbound_response rpc_failure(int status, std::string_view id,
                                          const protocol::rpc_error& reason) {
  return {status, "application/json",
          protocol::write_error(id, reason.code, reason.message, reason.data)};
}

transports::outbound_response invalid_request(std::string_view id, std::string message) {
  return rpc_failure(400, id, {rpc_code::invalid_request, std::move(message)});
}

transports::outbound_response malformed(const rpc_message& message) {
  return invalid_request(
      protocol::is_valid_id(message.id) ? message.id.text() : "",
      R"(a message needs "jsonrpc":"2.0", and a request a method and a string or integer id)");
}

transports::outbound_response try_later(int status, std::string_view id, std::string message) {
  auto response = rpc_failure(
      status, id,
      {rpc_code::internal_error, std::move(message), R"({"code":"limit","delivery":"not_sent"})"});
  response.headers.emplace_back("Retry-After", "1");
  return response;
}

}  // namespace

// -- POST -----------------------------------------------------------------------------------------

http_endpoint::refusal http_endpoint::check_json_body(const request& head,
                                                      const token_holder& /*holder*/) const {
  const auto type = protocol::header_value(head.headers, "Content-Type");
  if (type == "application/json" || protocol::media_type(type) == "application/json") return {};
  return transports::plain_response(415, "the Content-Type must be application/json");
}

void http_endpoint::serve_mcp_post(admitted_request& asked) {
  asked.response->may_stream = accepts_event_stream(asked.http.headers);
  if (auto refused = receive_post(asked)) refuse(asked, std::move(*refused));
}

http_endpoint::refusal http_endpoint::receive_post(admitted_request& asked) {
  auto& account = asked.holder->memory;
  if (!account)
    account = std::make_shared<transports::memory_account>(context_.budgets.open_requests);
  if (!account->take(asked.http.body.size()))
    return try_later(
        503, {},
        "this client's open requests are over its share of the memory budget, at most " +
            protocol::describe_bytes(account->total() / 2));
  const auto post = std::make_shared<open_post>(asked.response, account, asked.http.body.size());
  post->origin.address = address_of(asked.http);
  if (context_.tracer) {
    post->origin.traceparent = protocol::header_value(asked.http.headers, "traceparent");
    post->origin.tracestate = protocol::header_value(asked.http.headers, "tracestate");
  }
  auto body = read_body(std::move(asked.http.body), context_.limits.nesting_depth);
  if (!body) return rpc_failure(400, {}, {rpc_code::parse_error, body.error().message});

  if (!json_view{*body}.is_array()) {
    const incoming_message message{std::move(*body)};
    return protocol::is_modern_request(asked.http.headers, message.params.meta)
               ? receive_modern(asked, message, post)
               : receive_legacy(asked, {&message, 1}, post);
  }
  std::vector<incoming_message> batch;
  for (const auto& element : json_view{*body}.elements()) {
    if (batch.size() == context_.limits.pending_calls)
      return invalid_request(
          {}, "the batch is over the limit of " + std::to_string(batch.size()) + " messages");
    batch.emplace_back(protocol::slice(*body, element.value));
  }
  if (batch.empty()) return invalid_request({}, "the batch is empty");
  return receive_legacy(asked, batch, post);
}

http_endpoint::refusal http_endpoint::receive_modern(const admitted_request& asked,
                                                     const incoming_message& message,
                                                     const post_ptr& post) {
  const auto& rpc = message.rpc;
  const auto& headers = asked.http.headers;
  if (!is_well_formed(rpc) || rpc.is_reply()) return malformed(rpc);
  if (auto refused = check_server(asked)) return refused;
  if (rpc.id.empty()) return transports::outbound_response{202};
  if (const auto wrong = protocol::check_modern_headers(headers, message))
    return rpc_failure(400, rpc.id.text(), *wrong);
  if (auto refused = throttle(asked, rpc)) return refused;

  const auto state = message.params.request_state.string();
  const auto parked = state ? sessions_.find(*state, asked.holder, asked.server, true) : nullptr;
  const auto client = parked ? parked : sessions_.open(asked.holder, asked.server, true);
  tool_match tool;
  if (rpc.method.is("tools/call")) {
    tool = client->session().find_tool(message.params.name.string().value_or(""));
    if (const auto wrong = protocol::check_argument_headers(headers, tool.input_schema,
                                                            message.params.arguments)) {
      if (!parked) client->close();
      return rpc_failure(400, rpc.id.text(), *wrong);
    }
  }
  sessions_.forget_key(*client);
  // The only response that a listen can have is a stream, whatever `Accept` says.
  if (rpc.method.is("subscriptions/listen")) asked.response->may_stream = true;
  client->receive({&message, 1}, post, std::move(tool));
  return {};
}

http_endpoint::refusal http_endpoint::receive_legacy(const admitted_request& asked,
                                                     std::span<const incoming_message> messages,
                                                     const post_ptr& post) {
  std::set<std::string> batch_ids;
  for (const auto& message : messages) {
    const auto& rpc = message.rpc;
    if (!is_well_formed(rpc)) return malformed(rpc);
    if (!rpc.is_request()) continue;
    if (auto refused = throttle(asked, rpc)) return refused;
    if (messages.size() == 1 && rpc.method.is("initialize"))
      return open_session(asked, message, post);
    if (messages.size() > 1 && !batch_ids.insert(protocol::id_key(rpc.id)).second)
      return invalid_request({}, "two requests of the batch have the same id");
  }
  const auto session = find_session(asked);
  if (!session) return {};
  for (const auto& message : messages)
    if (message.rpc.is_request() && session->has_open_request(protocol::id_key(message.rpc.id)))
      return invalid_request({}, "a request with this id is still open");
  session->receive(messages, post);
  return {};
}

http_endpoint::refusal http_endpoint::open_session(const admitted_request& asked,
                                                   const incoming_message& initialize,
                                                   const post_ptr& post) {
  const auto id = initialize.rpc.id.text();
  const auto params = initialize.rpc.params;
  if (auto refused = check_server(asked)) return refused;
  if (!params["protocolVersion"].is_string())
    return rpc_failure(400, id, {rpc_code::invalid_params, "\"protocolVersion\" must be a string"});
  if (const auto wrong = protocol::check_capabilities(params["capabilities"]))
    return rpc_failure(400, id, *wrong);
  if (!sessions_.make_room(asked.holder))
    return try_later(
        503, id,
        "over the limit of " + std::to_string(context_.settings.max_sessions) + " sessions");
  const auto session =
      sessions_.open(asked.holder, asked.server, false,
                     protocol::unchecked_json(std::string{params["capabilities"].text()}));
  sessions_.set_key(*session, transports::random_secret());
  asked.response->headers.emplace_back("Mcp-Session-Id", session->key);
  session->receive({&initialize, 1}, post);
  return {};
}

/// To a token that has no pattern for a server, that server looks as if it did not exist.
http_endpoint::refusal http_endpoint::check_server(const admitted_request& asked) const {
  if (asked.server.empty() || (factory_.has_server(asked.server) &&
                               protocol::allows_some_of(asked.holder->allow, asked.server)))
    return {};
  return transports::plain_response(
      404, "there is no server \"" + protocol::escape_line(asked.server) + '"');
}

/// Refuses a request while the gateway drains, and a call past the token's rate limit.
http_endpoint::refusal http_endpoint::throttle(const admitted_request& asked,
                                               const rpc_message& message) const {
  if (context_.draining)
    return transports::outbound_response{503, "application/json",
                                         draining_response(message.id.text())};
  const auto rate = asked.holder->calls_per_second.value_or(context_.settings.calls_per_second);
  const auto method = message.method;
  if (rate == 0 ||
      !(method.is("tools/call") || method.is("resources/read") || method.is("prompts/get") ||
        method.is("completion/complete") || protocol::is_own_method(method)))
    return {};
  if (asked.holder->rate.admit(std::chrono::steady_clock::now(), rate)) return {};
  return try_later(429, message.id.text(),
                   "over the limit of " + std::to_string(rate) + " calls a second");
}

// -- legacy sessions ------------------------------------------------------------------------------

void http_endpoint::serve_mcp_get(admitted_request& asked) {
  asked.response->may_stream = accepts_event_stream(asked.http.headers);
  if (const auto session = find_session(asked)) session->open_events(asked.response);
}

void http_endpoint::serve_mcp_delete(admitted_request& asked) {
  const auto session = find_session(asked);
  if (!session) return;
  session->close();
  asked.response->respond({200});
}

/// Finds the session that `Mcp-Session-Id` names. If there is none, it responds and returns null.
http_session_table::transport_ptr http_endpoint::find_session(const admitted_request& asked) const {
  const auto none = [&](transports::outbound_response response) {
    refuse(asked, std::move(response));
    return nullptr;
  };
  const auto id = protocol::header_value(asked.http.headers, "Mcp-Session-Id");
  if (id.empty() && asked.http.method != "POST")
    return none(transports::method_not_allowed("POST"));
  if (id.empty())
    return none(invalid_request({}, "this request needs the Mcp-Session-Id that initialize gave"));
  if (protocol::is_modern_request(asked.http.headers, {}))
    return none(invalid_request({}, "MCP-Protocol-Version names no revision that has sessions"));
  if (auto session = sessions_.find(id, asked.holder, asked.server, false)) return session;
  return none(rpc_failure(
      404, {},
      {rpc_code::invalid_request, "the session is unknown or has expired; send initialize again"}));
}

}  // namespace troupe::serving
