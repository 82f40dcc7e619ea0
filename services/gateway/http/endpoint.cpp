#include "services/gateway/http/endpoint.hpp"

#include <algorithm>

#include "protocol/gateway/request_headers.hpp"
#include "protocol/http/failure.hpp"
#include "protocol/http/url.hpp"
#include "protocol/text/text.hpp"

namespace troupe::serving {
namespace {

using protocol::header_value;
using transports::plain_response;

transports::outbound_response wrong_method(const std::string& allowed) {
  auto response = plain_response(405, "this path takes " + allowed);
  response.headers.emplace_back("Allow", allowed);
  return response;
}

transports::outbound_response preflight(const protocol::header_list& request) {
  return {
      204,
      {},
      {},
      {{"Access-Control-Allow-Methods", "GET, POST, DELETE"},
       {"Access-Control-Allow-Headers", header_value(request, "Access-Control-Request-Headers")}}};
}

/// A refusal at the door, in the form that every other failure below `/chats` has.
void restate_for_chats(transports::outbound_response& refusal) {
  const auto code = refusal.status == 503   ? errc::cancelled
                    : refusal.status == 413 ? errc::usage
                                            : errc::denied;
  refusal.content_type = "application/json";
  refusal.body = protocol::write_failure({code, std::string{protocol::trim(refusal.body.before)}});
}

bool takes_events(const protocol::header_list& request) {
  const auto accepted = header_value(request, "Accept");
  return accepted.empty() || accepted.find("text/event-stream") != std::string::npos ||
         accepted.find("/*") != std::string::npos;
}

}  // namespace

transports::outbound_response rpc_failure(int status, std::string_view id,
                                          const protocol::rpc_error& reason) {
  return {status, "application/json",
          protocol::write_error(id, reason.code, reason.message, reason.data)};
}

http_endpoint::http_endpoint(gateway_context& context, backend& served,
                             transports::listening_socket bound, http_keys keys)
    : context_(context),
      backend_(served),
      authenticator_(context.settings, bound),
      listener_(context.io, std::move(bound.socket),
                {.header_bytes = context.limits.header_bytes,
                 .body_bytes = context.limits.message_bytes,
                 .bounds = {context.limits.queued_bytes, {}, context.budgets.unsent},
                 .uploads = context.budgets.arriving,
                 .identifies_users = !keys.tokens},
                *this) {
  follow_settings();
  set_keys(std::move(keys));
}

void http_endpoint::follow_settings() {
  listener_.rules.max_connections = context_.settings.max_connections;
  listener_.rules.bounds.stall = context_.settings.request_timeout;
}

void http_endpoint::set_keys(http_keys keys) {
  if (keys.certificate) listener_.rules.certificate = std::move(keys.certificate);
  authenticator_.set_tokens(std::move(keys.tokens));
  for (const auto& [address, client] : std::unordered_map{clients_})
    if (client->holder->revoked) client->close();
  if (context_.chats) context_.chats->end_streams(false);
}

bool http_endpoint::has_open_calls() const {
  return std::ranges::any_of(clients_,
                             [](const auto& known) { return known.second->session().busy(); });
}

void http_endpoint::close_clients() {
  for (const auto& [address, client] : std::unordered_map{clients_}) client->close();
  if (context_.chats) context_.chats->end_streams(true);
}

// -- routes ---------------------------------------------------------------------------------------

std::optional<http_endpoint::response> http_endpoint::admit(const request& head,
                                                            admitted_request& admitted,
                                                            protocol::header_list& added) const {
  auto path = std::string_view{head.target}.substr(0, head.target.find('?'));
  if (path.ends_with('/')) path.remove_suffix(1);
  const bool reads = head.method == "GET" || head.method == "HEAD";
  // A probe comes under any name, and learns nothing.
  if (path == "/healthz") {
    admitted.to = admitted_request::route::health;
    return reads ? std::nullopt : std::optional{wrong_method("GET, HEAD")};
  }
  const bool chats = context_.chats && (path == "/chats" || path.starts_with("/chats/"));
  if (chats) admitted.to = admitted_request::route::chats;
  if (auto refusal = authenticator_.check_host_and_origin(head.headers, added)) return refusal;
  // A browser's question about a request carries no token.
  if (head.method == "OPTIONS") {
    admitted.to = admitted_request::route::preflight;
    return {};
  }
  constexpr std::string_view one_server = "/mcp/";
  if (!chats && path != "/mcp" && path != "/metrics" && !path.starts_with(one_server))
    return plain_response(404, std::string{"the paths are /mcp, /mcp/SERVER, "} +
                                   (context_.chats ? "/chats, " : "") + "/healthz and /metrics");
  if (!(admitted.holder = authenticator_.identify(head)))
    return authenticator_.challenge(head.headers);
  if (chats) {
    if (!admitted.holder->chat)
      return plain_response(403, "chats can run commands, so they need a token that has `chat`");
    return context_.draining ? std::optional{plain_response(503, "draining")} : std::nullopt;
  }
  if (path == "/metrics") {
    admitted.to = admitted_request::route::metrics;
    if (!reads) return wrong_method("GET, HEAD");
    if (admitted.holder->allow)
      return plain_response(403, "the metrics need a token that allows everything");
    return {};
  }
  if (path.starts_with(one_server))
    admitted.server = protocol::percent_decode(path.substr(one_server.size()));
  if (head.method != "POST" && head.method != "GET" && head.method != "DELETE")
    return wrong_method("POST, GET, DELETE");
  if (head.method == "POST" &&
      protocol::media_type(header_value(head.headers, "Content-Type")) != "application/json")
    return plain_response(415, "the Content-Type must be application/json");
  return {};
}

std::optional<http_endpoint::response> http_endpoint::check_head(const request& head) {
  admitted_request admitted;
  protocol::header_list added;
  auto refusal = admit(head, admitted, added);
  if (!refusal && head.method != "POST")
    refusal = plain_response(413, "only a POST can have a body");
  if (refusal && admitted.to == admitted_request::route::chats) restate_for_chats(*refusal);
  if (refusal) refusal->headers.insert(refusal->headers.end(), added.begin(), added.end());
  return refusal;
}

void http_endpoint::serve(request asked, const exchange_ptr& exchange) {
  admitted_request from;
  if (auto refusal = admit(asked, from, exchange->headers)) {
    if (from.to == admitted_request::route::chats) restate_for_chats(*refusal);
    return exchange->respond(std::move(*refusal));
  }
  if (from.to == admitted_request::route::preflight)
    return exchange->respond(preflight(asked.headers));
  if (from.to == admitted_request::route::metrics) return exchange->respond(metrics());
  if (from.to == admitted_request::route::chats)
    return context_.chats->serve(asked, exchange, from.holder);
  if (from.to == admitted_request::route::health)
    return exchange->respond(context_.draining ? plain_response(503, "draining")
                                               : plain_response(200, "ok"));

  exchange->may_stream = takes_events(asked.headers);
  if (asked.method == "POST") return post(asked, from, exchange);
  if (header_value(asked.headers, "Mcp-Session-Id").empty())
    return exchange->respond(wrong_method("POST"));
  const auto session = find_session(asked, from, exchange);
  if (!session) return;
  if (asked.method == "GET") return session->open_events(exchange);
  session->close();
  exchange->respond({200});
}

http_endpoint::response http_endpoint::metrics() const {
  protocol::metrics_writer out;
  out.gauge("http_connections", "Open HTTP connections.", listener_.connections());
  out.gauge("sessions", "Legacy sessions, and modern calls that wait for input.", by_key_.size());
  out.family("http_responses_total", "counter", "HTTP responses.");
  for (const auto& [status, count] : responses_)
    out.sample(protocol::metrics_writer::label("status", std::to_string(status)), count);
  backend_.write_metrics(out);
  return {200, "text/plain; version=0.0.4; charset=utf-8", out.text()};
}

// -- clients --------------------------------------------------------------------------------------

http_endpoint::client_ptr http_endpoint::add_client(const admitted_request& from, bool modern) {
  auto made = std::make_shared<http_server_transport>(
      context_, static_cast<http_transport_owner&>(*this), from.holder, from.server, modern);
  clients_.emplace(made.get(), made);
  made->start(backend_);
  return made;
}

/// Another token's client looks like none.
http_endpoint::client_ptr http_endpoint::find_client(const std::string& key,
                                                     const admitted_request& from,
                                                     bool modern) const {
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return nullptr;
  auto& client = *found->second;
  const bool fits =
      client.holder == from.holder && client.server == from.server && client.modern == modern;
  return fits ? client.shared_from_this() : nullptr;
}

http_endpoint::client_ptr http_endpoint::find_session(const request& asked,
                                                      const admitted_request& from,
                                                      const exchange_ptr& exchange) const {
  if (protocol::is_modern_request(asked.headers, {})) {
    exchange->respond(rpc_failure(400, {},
                                  {protocol::rpc_code::invalid_request,
                                   "MCP-Protocol-Version names no revision that has sessions"}));
    return nullptr;
  }
  auto session = find_client(header_value(asked.headers, "Mcp-Session-Id"), from, false);
  if (!session)
    exchange->respond(
        rpc_failure(404, {},
                    {protocol::rpc_code::invalid_request,
                     "the session is unknown or has expired; send initialize again"}));
  return session;
}

/// Room is made by the token that holds most, so that no token can lock another out or end its
/// few sessions.
bool http_endpoint::make_room(const admitted_request& from) {
  if (by_key_.size() < context_.settings.max_sessions) return true;
  std::map<token_holder*, std::size_t> held;
  for (const auto& [key, client] : by_key_) ++held[client->holder.get()];
  const auto own = held[from.holder.get()];
  const auto rank = [&](const http_server_transport& client) {
    return std::pair{SIZE_MAX - held[client.holder.get()], client.idle_since()};
  };
  http_server_transport* oldest = nullptr;
  for (const auto& [key, client] : by_key_) {
    const bool may_go = client->idle_since() != protocol::never &&
                        (client->holder == from.holder || held[client->holder.get()] > own + 1);
    if (may_go && (oldest == nullptr || rank(*client) < rank(*oldest))) oldest = client;
  }
  if (oldest != nullptr) oldest->close();
  return oldest != nullptr;
}

void http_endpoint::on_parked(http_server_transport& client, std::string state) {
  if (!make_room({.holder = client.holder})) return client.close();
  client.key = std::move(state);
  by_key_.emplace(client.key, &client);
}

void http_endpoint::on_ending(http_server_transport& client) {
  if (!client.key.empty() && by_key_.erase(std::exchange(client.key, {})) > 0)
    context_.on_client_freed();
}

void http_endpoint::on_ended(http_server_transport& client) {
  clients_.erase(&client);
}

}  // namespace troupe::serving
