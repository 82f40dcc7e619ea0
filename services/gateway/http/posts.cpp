// From the body of a POST to the client that it is for.

#include <set>

#include "protocol/gateway/request_headers.hpp"
#include "protocol/json/validate.hpp"
#include "protocol/text/text.hpp"
#include "services/gateway/http/endpoint.hpp"
#include "transports/os/random_secret.hpp"

namespace troupe::serving {
namespace {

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

transports::outbound_response no_such_server(const std::string& name) {
  return transports::plain_response(404,
                                    "there is no server \"" + protocol::escape_line(name) + '"');
}

}  // namespace

/// A server that the token has no pattern for looks like none.
bool http_endpoint::offers(const admitted_request& from) const {
  return from.server.empty() || (backend_.has_server(from.server) &&
                                 protocol::allows_some_of(from.holder->allow, from.server));
}

bool http_endpoint::charge(admitted_request& from, std::size_t bytes) const {
  auto& account = from.holder->memory;
  if (!account)
    account = std::make_shared<transports::memory_account>(context_.budgets.open_requests);
  if (!account->take(bytes)) return false;
  from.charge = {nullptr, [account, bytes](void*) { account->give_back(bytes); }};
  return true;
}

void http_endpoint::post(request& asked, admitted_request& from, const exchange_ptr& exchange) {
  if (!charge(from, asked.body.size()))
    return exchange->respond(
        try_later(503, {},
                  "this client's open requests are over its share of the memory budget, at most " +
                      protocol::describe_bytes(context_.budgets.open_requests->total() / 2)));
  const auto body = read_body(std::move(asked.body), context_.limits.nesting_depth);
  if (!body)
    return exchange->respond(rpc_failure(400, {}, {rpc_code::parse_error, body.error().message}));
  std::vector<protocol::frame> messages;
  if (json_view{*body}.is_array()) {
    for (const auto& element : json_view{*body}.elements()) {
      if (messages.size() == context_.limits.pending_calls)
        return exchange->respond(invalid_request(
            {}, "the batch is over the limit of " + std::to_string(messages.size()) + " messages"));
      messages.push_back({protocol::frame::kind::message, protocol::slice(*body, element.value)});
    }
    if (messages.empty()) return exchange->respond(invalid_request({}, "the batch is empty"));
  } else {
    const rpc_message parts{*body};
    if (protocol::is_modern_request(asked.headers, parts.params))
      return post_modern(asked, *body, parts, from, exchange);
    messages.push_back({protocol::frame::kind::message, *body});
  }
  post_legacy(asked, messages, from, exchange);
}

std::optional<http_endpoint::response> http_endpoint::throttle(const rpc_message& message,
                                                               const admitted_request& from) {
  if (context_.draining)
    return response{503, "application/json", draining_response(message.id.text())};
  const auto rate = context_.settings.calls_per_second;
  const auto method = message.method;
  if (rate == 0 || !(method.is("tools/call") || method.is("resources/read") ||
                     method.is("prompts/get") || method.is("completion/complete")))
    return {};
  if (from.holder->rate.admit(std::chrono::steady_clock::now(), rate)) return {};
  return try_later(429, message.id.text(),
                   "over the limit of " + std::to_string(rate) + " calls a second");
}

void http_endpoint::post_modern(const request& asked, const json_text& body,
                                const rpc_message& parts, const admitted_request& from,
                                const exchange_ptr& exchange) {
  if (!is_well_formed(parts) || parts.is_reply()) return exchange->respond(malformed(parts));
  if (!offers(from)) return exchange->respond(no_such_server(from.server));
  if (parts.id.empty()) return exchange->respond({202});
  if (const auto refused = protocol::check_modern_headers(asked.headers, parts))
    return exchange->respond(rpc_failure(400, parts.id.text(), *refused));
  if (auto refused = throttle(parts, from)) return exchange->respond(std::move(*refused));

  const auto state = parts.params["requestState"].string();
  auto client = state ? find_client(*state, from, true) : nullptr;
  const bool resumes = client != nullptr;
  if (!resumes) client = add_client(from, true);
  if (parts.method.is("tools/call")) {
    const auto schema = client->session().input_schema(parts.params["name"].string().value_or(""));
    if (const auto refused =
            protocol::check_argument_headers(asked.headers, schema, parts.params["arguments"])) {
      if (!resumes) client->close();
      return exchange->respond(rpc_failure(400, parts.id.text(), *refused));
    }
  }
  if (resumes) by_key_.erase(std::exchange(client->key, {}));
  // A listen has nothing but its stream.
  exchange->may_stream = exchange->may_stream || parts.method.is("subscriptions/listen");
  client->post({{protocol::frame::kind::message, body}}, {protocol::id_key(parts.id)}, exchange,
               from.charge);
}

void http_endpoint::post_legacy(const request& asked, const std::vector<protocol::frame>& messages,
                                const admitted_request& from, const exchange_ptr& exchange) {
  const bool in_session = !protocol::header_value(asked.headers, "Mcp-Session-Id").empty();
  std::set<std::string> requests;
  std::optional<rpc_message> opening;
  for (const auto& message : messages) {
    const rpc_message parts{message.text};
    if (!is_well_formed(parts)) return exchange->respond(malformed(parts));
    if (!parts.is_request()) continue;
    if (auto refused = throttle(parts, from)) return exchange->respond(std::move(*refused));
    if (!requests.insert(protocol::id_key(parts.id)).second)
      return exchange->respond(invalid_request({}, "two requests of the batch have the same id"));
    if (parts.method.is("initialize") && messages.size() == 1) opening = parts;
  }

  client_ptr session;
  if (opening) {
    if (!offers(from)) return exchange->respond(no_such_server(from.server));
    if (!opening->params["protocolVersion"].is_string())
      return exchange->respond(
          rpc_failure(400, opening->id.text(),
                      {rpc_code::invalid_params, "\"protocolVersion\" must be a string"}));
    if (const auto refused = protocol::check_capabilities(opening->params["capabilities"]))
      return exchange->respond(rpc_failure(400, opening->id.text(), *refused));
    if (!make_room(from))
      return exchange->respond(try_later(
          503, opening->id.text(),
          "over the limit of " + std::to_string(context_.settings.max_sessions) + " sessions"));
    session = add_client(from, false);
    session->key = transports::random_secret();
    by_key_.emplace(session->key, session.get());
    exchange->headers.emplace_back("Mcp-Session-Id", session->key);
  } else if (!in_session) {
    return exchange->respond(
        invalid_request({}, "this request needs the Mcp-Session-Id that initialize gave"));
  } else if (!(session = find_session(asked, from, exchange))) {
    return;
  }
  for (const auto& id : requests)
    if (session->has_open_request(id))
      return exchange->respond(invalid_request({}, "a request with this id is still open"));
  session->post(messages, {requests.begin(), requests.end()}, exchange, from.charge);
}

}  // namespace troupe::serving
