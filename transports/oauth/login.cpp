// A login, from discovery to the stored token.

#include "transports/oauth/login.hpp"

#include "protocol/oauth/authorization.hpp"
#include "transports/oauth/redirect_listener.hpp"
#include "transports/oauth/token_client.hpp"

namespace troupe::oauth {
namespace {

struct arrival {
  form fields;
  /// Has no socket if the address was pasted.
  visit browser;
};

/// Any page can send a browser to this port, so only the right `state` ends the wait.
result<arrival> await_redirect(redirect_listener& listener, const login_control& control) {
  deadline limit{control.cancelled, {}};
  for (;;) {
    auto next = listener.next(control.pasted(), limit);
    if (!next) return next.error();
    if (!*next) return arrival{control.pasted_fields()};
    auto fields = redirect_fields((*next)->target);
    if (form_value(fields, "state") == control.state)
      return arrival{std::move(fields), std::move(**next)};
    (*next)->answer("400 Bad Request", "This is not the login that is being waited for.");
  }
}

result<protocol::url> authorization_endpoint(const issuer_metadata& issuer,
                                             const ssrf_policy& allowed) {
  const auto refusal = [&](const char* why) {
    return error{errc::denied, "the authorization server " + excerpt(issuer.issuer) + why};
  };
  auto endpoint = protocol::parse_url(issuer.authorization_url);
  if (!endpoint) return refusal(" has no web page to log in at");
  if (!issuer.has_pkce) return refusal(" does not offer PKCE (S256), which a login requires");
  if (const auto checked = allowed.check(*endpoint, true); !checked) return checked.error();
  return endpoint;
}

}  // namespace

bool login_control::paste(std::string_view address) {
  auto fields = redirect_fields(address);
  if (form_value(fields, "state") != state ||
      (form_value(fields, "code").empty() && form_value(fields, "error").empty()))
    return false;
  if (!pasted_.raised()) pasted_fields_ = std::move(fields);
  pasted_.raise();
  return true;
}

result<protocol::bearer> token_client::log_in(login_control& control,
                                              const std::function<void(std::string)>& show) {
  if (!is_interactive(config_)) return keep_login(obtain_unattended(control.confirmed_issuer));
  auto plan = plan_login(control.confirmed_issuer);
  if (!plan) return plan.error();
  auto& record = plan->record;
  const auto endpoint = authorization_endpoint(plan->found.issuer, web_.ssrf);
  if (!endpoint) return endpoint.error();

  const bool registers = record.client.id.empty();
  auto own = registration::from_text(
      registers ? tokens_.read(registration_key(record.issuer)).value_or("") : "");
  const bool tries_old_port = config_.redirect_uri.empty() && own.redirect_uri.starts_with("http:");
  auto listener = redirect_listener::open(tries_old_port ? own.redirect_uri : config_.redirect_uri);
  if (!listener && tries_old_port) listener = redirect_listener::open({});
  if (!listener) return listener.error();
  if (registers) {
    // It is put back only if it works: an issuer that has lost it would never say so to Troupe.
    tokens_.write(registration_key(record.issuer), {});
    if (own.redirect_uri != listener->redirect_uri() || !covers_scopes(own.scope, record.scope)) {
      auto made = register_client(*plan, listener->redirect_uri());
      if (!made) return made.error();
      own = {std::move(*made), listener->redirect_uri(), record.scope};
    }
    record.client = own.client;
  }

  const authorization_request request{record.client.id, listener->redirect_uri(),
                                      record.scope,     record.resource,
                                      control.state,    random_token()};
  show(request.link(*endpoint));
  auto back = await_redirect(*listener, control);
  if (!back) return back.error();
  const auto code = read_redirect(back->fields, plan->found.issuer);
  auto kept = keep_login(code ? obtain(record, request.token_request(*code)) : code.error());
  if (kept && registers) tokens_.write(registration_key(record.issuer), own.text());
  back->browser.answer(kept ? "200 OK" : "400 Bad Request",
                       kept ? "You are logged in, and can close this page."
                            : "The login failed. The program that asked for it says why.");
  return kept;
}

result<client> token_client::register_client(const login_plan& plan,
                                             const std::string& redirect_uri) {
  const auto& issuer = plan.found.issuer;
  const auto remedy = "; register a client with " + excerpt(issuer.issuer) +
                      " yourself, and put it in oauth.clientId and oauth.redirectUri";
  if (issuer.registration_url.empty())
    return error{errc::config, "its authorization server does not let clients register" + remedy};
  const auto answer = post(issuer.registration_url,
                           {.headers = {{"Content-Type", "application/json"}},
                            .body = registration_request(issuer, server_.oauth.client_name,
                                                         redirect_uri, plan.record.scope)},
                           sensitivity::trust, {});
  auto made = read_registration(answer.body, issuer);
  if (!answer.failure && !made.id.empty()) return made;
  auto failure = answer.failure.value_or(error{errc::denied, "the answer has no client_id"});
  failure.message = "registering a client failed: " + failure.message;
  if (failure.code == errc::denied) failure.message += remedy;
  return failure;
}

result<protocol::bearer> token_client::keep_login(result<token_record> record) {
  if (!record) return record.error();
  const auto held = lock();
  if (!held) return held.error();
  if (const auto saved = tokens_.write(key_, record->text()); !saved) return saved.error();
  tokens_.signal_login_change();
  return record->bearer(!is_interactive(config_));
}

}  // namespace troupe::oauth
