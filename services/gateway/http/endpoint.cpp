#include "services/gateway/http/endpoint.hpp"

#include "protocol/http/failure.hpp"
#include "protocol/http/url.hpp"
#include "protocol/text/text.hpp"
#include "services/gateway/sessions/session_manager.hpp"
#include "services/gateway/sign_on/personal_logins.hpp"
#include "services/gateway/tracing/call_tracer.hpp"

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
                             request_auditor& auditor, transports::listening_socket bound,
                             http_keys keys)
    : context_(context),
      factory_(factory),
      auditor_(auditor),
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
  if (auto* host = factory_.host_sessions()) host->directory().await_start_up();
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
  constexpr auto for_admin = [](void (self::*handler)(admitted_request&)) {
    return route_handler{
        .serve = handler, .check = &self::check_admin_access, .refuses_in_json = true};
  };
  static constexpr auto rows = std::to_array<transports::route<route_handler>>({
      {"POST", "/mcp/**", {&self::serve_mcp_post, &self::check_json_body}},
      {"GET", "/mcp/**", {&self::serve_mcp_get}},
      {"DELETE", "/mcp/**", {&self::serve_mcp_delete}},
      {"GET, HEAD", "/healthz", {.serve = &self::serve_health, .is_public = true}},
      {"GET, HEAD", "/readyz", {.serve = &self::serve_readiness, .is_public = true}},
      {"GET, HEAD", "/metrics", {&self::serve_metrics, &self::check_metrics_access}},
      {"GET, HEAD",
       "/.well-known/oauth-protected-resource/**",
       {.serve = &self::serve_resource_metadata, .is_public = true}},
      {"GET", "/login/**", {.serve = &self::serve_login, .is_public = true}},
      {"GET", "/admin/servers", for_admin(&self::serve_server_list)},
      {"GET", "/admin/servers/*/log", for_admin(&self::serve_server_log)},
      {"POST", "/admin/servers/*/reconnect", for_admin(&self::serve_reconnect)},
      {"GET", "/admin/copies", for_admin(&self::serve_copy_list)},
      {"GET", "/admin/copies/*/log", for_admin(&self::serve_copy_log)},
      {"DELETE", "/admin/copies/*", for_admin(&self::serve_copy_stop)},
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
  auditor_.refused(record_of(head, holder ? holder->get() : nullptr), *refused);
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
  if (refused) {
    auditor_.refused(record_of(received, holder ? holder->get() : nullptr), *refused);
    return response->respond(in_form_of(route, std::move(*refused)));
  }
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
                                      (context_.chats ? "/chats, " : "") +
                                      "/admin, /healthz, /readyz and /metrics");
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

// -- the audit ------------------------------------------------------------------------------------

std::string http_endpoint::address_of(const request& head) const {
  return protocol::client_address(head.peer, head.headers, context_.settings);
}

request_record http_endpoint::record_of(const request& head, const token_holder* holder) const {
  constexpr std::size_t longest_method = 16, longest_path = 128;
  // A query may hold a secret.
  return {holder != nullptr && holder->has_token ? holder->name : "", address_of(head),
          head.method.substr(0, longest_method),
          head.target.substr(0, std::min(head.target.find('?'), longest_path))};
}

void http_endpoint::on_refused(const request& head, const transports::outbound_response& sent) {
  auditor_.refused(record_of(head, nullptr), sent);
}

void http_endpoint::refuse(const admitted_request& asked,
                           transports::outbound_response response) const {
  auditor_.refused(record_of(asked.http, asked.holder.get()), response);
  asked.response->respond(std::move(response));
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

std::string_view http_endpoint::why_not_ready() const {
  if (context_.draining) return "draining";
  auto* host = factory_.host_sessions();
  return host != nullptr ? host->directory().why_not_ready() : std::string_view{};
}

void http_endpoint::serve_readiness(admitted_request& asked) {
  const auto reason = why_not_ready();
  if (reason.empty()) return asked.response->respond(plain_response(200, "ready"));
  // A load balancer now sends no client, and it is a client's coming that retries a failed server.
  if (auto* host = factory_.host_sessions(); host != nullptr && host->is_registration_due())
    static_cast<void>(host->runtime().register_client());
  asked.response->respond(plain_response(503, std::string{reason}));
}

http_endpoint::refusal http_endpoint::check_metrics_access(const request& /*head*/,
                                                           const token_holder& holder) const {
  if (holder.metrics || holder.admin || !holder.allow) return {};
  return plain_response(403, "the metrics need a token that has `metrics`, or allows everything");
}

void http_endpoint::serve_metrics(admitted_request& asked) {
  protocol::metrics_writer out;
  out.gauge("http_connections", "Open HTTP connections.", listener_.connections());
  out.gauge("sessions", "Legacy sessions, and modern calls that wait for input.", sessions_.keys());
  out.family("http_responses_total", "counter", "HTTP responses.");
  for (const auto& [status, count] : responses_)
    out.sample(protocol::metrics_writer::label("status", std::to_string(status)), count);
  out.gauge("ready", "1 while /readyz answers 200.", why_not_ready().empty() ? 1 : 0);
  out.family("reload_failures_total", "counter", "Reloads that could not apply a file.");
  std::size_t index = 0;
  for (const auto* subject : {"configuration", "tokens", "certificate"})
    out.sample(protocol::metrics_writer::label("subject", subject),
               context_.failed_reloads.at(index++));
  if (const auto& certificate = listener_.rules.certificate)
    out.gauge("certificate_expiry_timestamp_seconds", "When the HTTPS certificate chain expires.",
              std::max<std::int64_t>(transports::expiry_of(certificate), 0));
  if (context_.tracer) context_.tracer->exporter().write_metrics(out);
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
