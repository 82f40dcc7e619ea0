#include "services/gateway/http/endpoint.hpp"

#include "protocol/http/failure.hpp"
#include "protocol/http/url.hpp"
#include "protocol/text/text.hpp"
#include "services/gateway/sign_on/personal_logins.hpp"

namespace troupe::serving {

using transports::plain_response;

namespace {

/// Anybody can make a request wait for the identity provider's keys, so a large one may not.
bool is_short(const transports::inbound_request& head) {
  constexpr std::size_t most_digits = 6;
  return protocol::header_value(head.headers, "Transfer-Encoding").empty() &&
         protocol::header_value(head.headers, "Content-Length").size() < most_digits;
}

}  // namespace

http_endpoint::http_endpoint(gateway_context& context, session_factory& factory,
                             transports::listening_socket bound, http_keys keys)
    : context_(context),
      factory_(factory),
      authenticator_(context, bound, [this] { end_lapsed_clients(); }),
      sessions_(context, factory),
      listener_(context.io, std::move(bound.socket),
                {.header_bytes = context.limits.header_bytes,
                 .body_bytes = context.limits.message_bytes,
                 .bounds = {context.limits.queued_bytes, {}, context.budgets.unsent},
                 .uploads = context.budgets.arriving,
                 .identifies_users = !keys.tokens},
                *this) {
  apply_settings();
  set_keys(std::move(keys));
}

void http_endpoint::apply_settings() {
  listener_.rules.max_connections = context_.settings.max_connections;
  listener_.rules.bounds.stall = context_.settings.request_timeout;
  authenticator_.apply_settings();
}

void http_endpoint::set_keys(http_keys keys) {
  if (keys.certificate) listener_.rules.certificate = std::move(keys.certificate);
  authenticator_.set_tokens(std::move(keys.tokens));
  end_lapsed_clients();
}

void http_endpoint::end_lapsed_clients() {
  sessions_.close_revoked();
  if (context_.chats) context_.chats->end_streams(false);
}

void http_endpoint::close_clients() {
  sessions_.close_all();
  if (context_.chats) context_.chats->end_streams(true);
}

// -- routing --------------------------------------------------------------------------------------

http_endpoint::route_table http_endpoint::routes() const {
  using self = http_endpoint;
  static constexpr auto rows = std::to_array<transports::route<route_handler>>({
      {"POST", "/mcp/**", {&self::serve_mcp_post, &self::check_json_body}},
      {"GET", "/mcp/**", {&self::serve_mcp_get}},
      {"DELETE", "/mcp/**", {&self::serve_mcp_delete}},
      {"GET, HEAD", "/healthz", {.serve = &self::serve_health, .is_public = true}},
      {"GET, HEAD", "/metrics", {&self::serve_metrics, &self::check_metrics_access}},
      {"GET, HEAD",
       "/.well-known/oauth-protected-resource/**",
       {.serve = &self::serve_resource_metadata, .is_public = true}},
      {"GET", "/login/**", {.serve = &self::serve_login, .is_public = true}},
      // This row is last, so that a gateway without chats can leave it out.
      {"*",
       "/chats/**",
       {.serve = &self::serve_chats, .check = &self::check_chat_access, .refuses_in_json = true}},
  });
  return route_table{std::span{rows}.first(rows.size() - (context_.chats ? 0 : 1))};
}

http_endpoint::refusal http_endpoint::check_head(const request& head) {
  const auto route = routes().find(head);
  result<authenticator::holder> holder;
  protocol::header_list headers;
  auto refused = admit(head, route, holder, headers);
  if (!holder && authenticator_.may_need_keys(holder.error()) && is_short(head)) refused.reset();
  if (head.method != "POST" && (!refused || refused->status < 400))
    refused = plain_response(413, "only a POST can have a body");
  if (!refused) return {};
  refused->headers.insert(refused->headers.end(), headers.begin(), headers.end());
  return in_form_of(route, std::move(*refused));
}

void http_endpoint::serve(request received, const response_ptr& response) {
  admit_and_serve(std::move(received), response, true);
}

void http_endpoint::admit_and_serve(request received, const response_ptr& response,
                                    bool may_await_keys) {
  const auto route = routes().find(received);
  result<authenticator::holder> holder;
  auto refused = admit(received, route, holder, response->headers);
  if (!holder && may_await_keys && authenticator_.may_need_keys(holder.error())) {
    const auto again = [this, received, response] {
      response->headers.clear();
      admit_and_serve(received, response, false);
    };
    if (authenticator_.after_new_keys(again)) return;
  }
  if (refused) return response->respond(in_form_of(route, std::move(*refused)));
  admitted_request asked{received, response, std::move(*holder)};
  asked.server = protocol::percent_decode(route.parameters[0]);
  (this->*route.row->handler.serve)(asked);
}

/// Returns the response to a request that must not reach its route's handler.
http_endpoint::refusal http_endpoint::admit(const request& head, const route_table::match& route,
                                            result<authenticator::holder>& holder,
                                            protocol::header_list& response_headers) const {
  if (route.row == nullptr || !route.row->handler.is_public) {
    if (auto refused = authenticator_.check_host_and_origin(head.headers, response_headers))
      return refused;
    // A browser's CORS preflight carries no token.
    if (head.method == "OPTIONS") return authenticator::preflight_response(head.headers);
    if (route.row != nullptr && !(holder = authenticator_.identify(head)))
      return authenticator_.challenge(head.headers, holder.error());
  }
  if (!route)
    return routes().refusal(head, std::string{"the paths are /mcp, /mcp/SERVER, "} +
                                      (context_.chats ? "/chats, " : "") + "/healthz and /metrics");
  const auto check = route.row->handler.check;
  return check != nullptr ? (this->*check)(head, **holder) : std::nullopt;
}

transports::outbound_response http_endpoint::in_form_of(const route_table::match& route,
                                                        transports::outbound_response refused) {
  if (!route || !route.row->handler.refuses_in_json || refused.status < 400) return refused;
  const auto code = refused.status == 503   ? errc::cancelled
                    : refused.status == 413 ? errc::usage
                                            : errc::denied;
  refused.content_type = "application/json";
  refused.body = protocol::write_failure({code, std::string{protocol::trim(refused.body.before)}});
  return refused;
}

// -- the routes other than MCP's ------------------------------------------------------------------

void http_endpoint::serve_health(admitted_request& asked) {
  asked.response->respond(context_.draining ? plain_response(503, "draining")
                                            : plain_response(200, "ok"));
}

void http_endpoint::serve_resource_metadata(admitted_request& asked) {
  asked.response->respond(authenticator_.metadata());
}

void http_endpoint::serve_login(admitted_request& asked) {
  if (!context_.logins || !context_.settings.oidc)
    return asked.response->respond(plain_response(404, "this gateway has no personal logins"));
  context_.logins->serve(asked.server, asked.http, asked.response);
}

http_endpoint::refusal http_endpoint::check_metrics_access(const request& /*head*/,
                                                           const token_holder& holder) const {
  if (holder.allow) return plain_response(403, "the metrics need a token that allows everything");
  return {};
}

void http_endpoint::serve_metrics(admitted_request& asked) {
  protocol::metrics_writer out;
  out.gauge("http_connections", "Open HTTP connections.", listener_.connections());
  out.gauge("sessions", "Legacy sessions, and modern calls that wait for input.", sessions_.keys());
  out.family("http_responses_total", "counter", "HTTP responses.");
  for (const auto& [status, count] : responses_)
    out.sample(protocol::metrics_writer::label("status", std::to_string(status)), count);
  factory_.write_metrics(out);
  asked.response->respond({200, "text/plain; version=0.0.4; charset=utf-8", out.text()});
}

http_endpoint::refusal http_endpoint::check_chat_access(const request& /*head*/,
                                                        const token_holder& holder) const {
  if (!holder.chat)
    return plain_response(403, "chats can run commands, so they need a token that has `chat`");
  if (context_.draining) return plain_response(503, "draining");
  return {};
}

void http_endpoint::serve_chats(admitted_request& asked) {
  context_.chats->serve(asked.http, asked.response, asked.holder);
}

}  // namespace troupe::serving
