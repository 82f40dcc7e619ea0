// A login, from discovery to the stored token.

#include "transports/oauth/login.hpp"

#include "protocol/oauth/authorization.hpp"
#include "transports/oauth/oauth_login_client.hpp"
#include "transports/oauth/redirect_listener.hpp"

namespace troupe::oauth {

result<protocol::url> oauth_login_client::authorization_endpoint(
    const issuer_metadata& issuer) const {
  const auto refusal = [&](const char* why) {
    return error{errc::denied, "the authorization server " + excerpt(issuer.issuer) + why};
  };
  auto endpoint = protocol::parse_url(issuer.authorization_url);
  if (!endpoint) return refusal(" has no web page to log in at");
  if (!issuer.has_pkce) return refusal(" does not offer PKCE (S256), which a login requires");
  if (const auto checked = http_.ssrf.check(*endpoint, true); !checked) return checked.error();
  return endpoint;
}

bool login_interrupt_handle::paste(std::string_view address) {
  auto fields = redirect_fields(address);
  if (form_value(fields, "state") != state ||
      (form_value(fields, "code").empty() && form_value(fields, "error").empty()))
    return false;
  deliver(std::move(fields));
  return true;
}

bool login_interrupt_handle::deliver(result<form> redirect) {
  if (delivered_.exchange(true)) return false;
  redirect_.set_value(std::move(redirect));
  return true;
}

result<form> login_interrupt_handle::await_redirect() {
  const auto give_up = [this] { deliver(error{errc::cancelled, "cancelled"}); };
  const std::stop_callback on_cancel{cancellation.get_token(), give_up};
  return redirect_.get_future().get();
}

result<protocol::bearer> oauth_login_client::log_in(login_interrupt_handle& control,
                                                    const std::function<void(std::string)>& show) {
  if (!is_interactive(config_)) return save_login(obtain_unattended(control.confirmed_issuer));
  auto plan = plan_login(control.confirmed_issuer);
  if (!plan) return plan.error();
  auto& record = plan->record;
  const auto endpoint = authorization_endpoint(plan->found.issuer);
  if (!endpoint) return endpoint.error();

  const bool registers = record.client.id.empty();
  auto own = registration::from_text(
      registers ? tokens_.read(registration_key(record.issuer)).value_or("") : "");
  const bool tries_old_port = config_.redirect_uri.empty() && own.redirect_uri.starts_with("http:");
  redirect_listener listener{control};
  auto redirect_uri = listener.listen(tries_old_port ? own.redirect_uri : config_.redirect_uri);
  if (!redirect_uri && tries_old_port) redirect_uri = listener.listen({});
  if (!redirect_uri) return redirect_uri.error();
  if (registers) {
    // It is put back only if it works: an issuer that has lost it would never say so to Troupe.
    tokens_.write(registration_key(record.issuer), {});
    if (own.redirect_uri != *redirect_uri || !covers_scopes(own.scope, record.scope)) {
      auto made = register_client(*plan, *redirect_uri);
      if (!made) return made.error();
      own = {std::move(*made), *redirect_uri, record.scope};
    }
    record.client = own.client;
  }

  const authorization_request request{record.client.id,
                                      *redirect_uri,
                                      record.scope,
                                      record.resource,
                                      control.state,
                                      random_token(),
                                      config_.authorization_params};
  show(request.link(*endpoint));
  const auto redirect = control.await_redirect();
  if (!redirect) return redirect.error();
  const auto code = read_redirect(*redirect, plan->found.issuer);
  auto token =
      save_login(code ? obtain(record, request.token_request(*code)) : explain(code.error()));
  if (token && registers) tokens_.write(registration_key(record.issuer), own.text());
  listener.tell_browser(static_cast<bool>(token));
  return token;
}

result<client> oauth_login_client::register_client(const login_plan& plan,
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

result<protocol::bearer> oauth_login_client::save_login(result<token_record> record) {
  if (!record) return record.error();
  const auto held = tokens_.lock(key_, cancelled_);
  if (!held) return held.error();
  if (const auto saved = tokens_.write(key_, record->text()); !saved) return saved.error();
  tokens_.signal_login_change();
  return record->bearer(!is_interactive(config_));
}

}  // namespace troupe::oauth
