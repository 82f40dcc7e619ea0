// A login in two steps, between which nothing waits: the gateway keeps its state in the browser.

#include "protocol/oauth/authorization.hpp"
#include "transports/oauth/oauth_login_client.hpp"

namespace troupe::oauth {
namespace {

/// Where the time is kept of the first login with this client that has not come back.
credential_key tried_key(const credential_key& registered) {
  return {registered.url, "tried " + registered.slot};
}

}  // namespace

std::string web_login::text() const {
  return protocol::object_writer{}
      .string("redirectUri", redirect_uri)
      .string("state", state)
      .string("verifier", verifier)
      .string("issuer", issuer)
      .raw("client", client.text())
      .str();
}

web_login web_login::from_text(protocol::json_view object) {
  return {text_in(object, "redirectUri"), text_in(object, "state"), text_in(object, "verifier"),
          text_in(object, "issuer"), client::from_text(object["client"])};
}

/// The lock keeps the gateway's replicas from registering one each.
result<client> oauth_login_client::web_client(const login_plan& plan,
                                              const std::string& redirect_uri) {
  if (!plan.record.client.id.empty()) return plan.record.client;
  const auto key = registration_key(plan.record.issuer);
  const auto held = tokens_.lock(key, cancelled_);
  if (!held) return held.error();
  const auto known = registration::from_text(tokens_.read(key).value_or(""));
  // An issuer that has lost the client shows the browser an error, and never tells the gateway. So
  // a client is replaced when no login that was begun with it has ended for some minutes.
  constexpr std::chrono::minutes longest_login{10};
  const auto tried = tried_key(key);
  const auto since = protocol::json_view{tokens_.read(tried).value_or("")}.integer();
  const bool seems_lost = since && now_() - std::chrono::milliseconds{*since} > longest_login;
  if (!since || seems_lost) tokens_.write(tried, std::to_string(now_().count()));
  if (!seems_lost && known.redirect_uri == redirect_uri &&
      covers_scopes(known.scope, plan.record.scope))
    return known.client;
  auto made = register_client(plan, redirect_uri);
  if (made) tokens_.write(key, registration{*made, redirect_uri, plan.record.scope}.text());
  return made;
}

result<std::string> oauth_login_client::begin_login(web_login& flow) {
  auto plan = plan_login({});
  if (!plan) return plan.error();
  auto more = config_.authorization_params;
  if (server_.oauth.is_identity_provider) {
    plan->record.scope = "openid";
    more["nonce"] = flow.state;
  }
  const auto endpoint = authorization_endpoint(plan->found.issuer);
  if (!endpoint) return endpoint.error();
  auto own = web_client(*plan, flow.redirect_uri);
  if (!own) return own.error();
  flow.issuer = plan->record.issuer;
  flow.client = std::move(*own);
  return authorization_request{flow.client.id,        flow.redirect_uri, plan->record.scope,
                               plan->record.resource, flow.state,        flow.verifier,
                               std::move(more)}
      .link(*endpoint);
}

auto oauth_login_client::plan_exchange(const web_login& flow, const form& redirect)
    -> result<std::pair<login_plan, form>> {
  auto plan = plan_login({});
  if (!plan) return plan.error();
  if (plan->record.issuer != flow.issuer)
    return error{errc::denied, "its authorization server has changed during the login"};
  const auto code = read_redirect(redirect, plan->found.issuer);
  if (!code) return explain(code.error());
  plan->record.client = flow.client;
  tokens_.write(tried_key(registration_key(flow.issuer)), {});
  auto grant = authorization_request{.redirect_uri = flow.redirect_uri,
                                     .resource = plan->record.resource,
                                     .verifier = flow.verifier}
                   .token_request(*code);
  return std::pair{std::move(*plan), std::move(grant)};
}

result<void> oauth_login_client::finish_login(const web_login& flow, const form& redirect) {
  const auto planned = plan_exchange(flow, redirect);
  if (!planned) return planned.error();
  const auto saved = save_login(obtain(planned->first.record, planned->second));
  return saved ? result<void>{} : saved.error();
}

result<json_text> oauth_login_client::finish_sign_in(const web_login& flow, const form& redirect) {
  const auto planned = plan_exchange(flow, redirect);
  if (!planned) return planned.error();
  const auto answer = request_token(planned->first.record, planned->second, sensitivity::secrets);
  if (answer.failure) return *answer.failure;
  const auto keys = fetch_keys(http_, planned->first.found.issuer);
  if (!keys) return keys.error();
  auto claims = keys->verify(text_in(answer.body, "id_token"));
  const auto checked =
      claims ? check_claims(*claims, flow.issuer, flow.client.id, now_()) : claims.error();
  if (!checked) return error{errc::denied, "the ID token " + checked.error().message};
  if (!protocol::json_view{*claims}["nonce"].is(flow.state))
    return error{errc::denied, "the ID token is from another sign-in"};
  return claims;
}

}  // namespace troupe::oauth
