// Getting, refreshing and giving up tokens.

#include "transports/oauth/oauth_login_client.hpp"

#include "protocol/oauth/authorization.hpp"
#include "protocol/oauth/crypto.hpp"
#include "protocol/oauth/dpop.hpp"
#include "protocol/oauth/issuer_trust.hpp"

namespace troupe::oauth {
namespace {

credential_key hints_key(const std::string& url) {
  return {url, "demands"};
}

}  // namespace

result<credential_key> login_key(const protocol::launch& server) {
  const bool is_local = server.transport == transport_kind::stdio;
  const auto address = protocol::parse_url(is_local ? server.oauth.config.resource : server.url);
  if (!address)
    return error{errc::config, (is_local ? "oauth.resource " : "url ") + address.error().message};
  auto slot = login_slot(server.oauth.config);
  if (server.oauth.owner != 0) slot += "&person=" + std::to_string(server.oauth.owner);
  return credential_key{address->text(), std::move(slot)};
}

result<protocol::bearer> stored_token(credential_store& tokens, const credential_key& key,
                                      bool renews_itself) {
  const auto stored = tokens.read_or_cached(key);
  if (!stored && !renews_itself) return stored.error();
  return token_record::from_text(stored.value_or("")).bearer(renews_itself);
}

oauth_login_client::oauth_login_client(const protocol::launch& server, credential_store& tokens,
                                       wall_clock now, const std::stop_token& cancelled)
    : server_(server),
      config_(server.oauth.config),
      tokens_(tokens),
      now_(std::move(now)),
      cancelled_(cancelled),
      key_(login_key(server).value()),
      http_(server, cancelled) {}

void oauth_login_client::save_challenge(credential_store& tokens, const std::string& url,
                                        std::string_view www_authenticate, bool for_one_call) {
  auto known = challenge_hints::from_text(tokens.read_or_cached(hints_key(url)).value_or(""));
  known.add(parse_challenge(www_authenticate), for_one_call);
  tokens.write(hints_key(url), known.text());
}

/// A grant that needs no person can do without the store, since another token costs nothing.
result<token_record> oauth_login_client::load() {
  const auto stored = is_interactive(config_) ? tokens_.read(key_) : tokens_.read_or_cached(key_);
  if (!stored && is_interactive(config_)) return stored.error();
  return token_record::from_text(stored.value_or(""));
}

result<protocol::bearer> oauth_login_client::renew(const std::string& version) {
  const bool unattended = !is_interactive(config_);
  const auto held = tokens_.lock(key_, cancelled_);
  if (!held) return held.error();
  const auto loaded = load();
  if (!loaded) return loaded.error();
  const auto& record = *loaded;
  const auto present = record.bearer(unattended);
  const bool is_alive = !record.expires_at || now_() < *record.expires_at;
  if (!present.token.empty() && present.version != version && is_alive) return present;
  if (!unattended && record.refresh_token.empty()) return protocol::bearer{};
  // Refreshing would spend the stored token, and the new one would end with this process.
  if (!unattended && tokens_.is_read_only())
    return error{
        errc::unreachable,
        "the disk is full or the store is read-only, so a renewed login could not be saved"};

  auto renewed = unattended ? obtain_unattended({}) : refresh(record);
  if (!renewed) return renewed.error();
  if (!record.login.empty()) renewed->login = record.login;
  // Without working locks, another process may have used the refresh token first.
  if (renewed->access_token.empty()) {
    const auto latest = load();
    if (!latest) return latest.error();
    if (latest->text() != record.text()) return latest->bearer(unattended);
  }
  save_renewed(*renewed);
  return renewed->bearer(unattended);
}

/// The old refresh token is spent, so this tries again while the store is busy, and holds the lock
/// meanwhile.
void oauth_login_client::save_renewed(const token_record& record) {
  constexpr int most_tries = 4;
  for (int tries = 0; tries < most_tries; ++tries)
    if (tokens_.write(key_, record.text())) return;
}

/// Since the login, a VPN may have moved both the server and its issuer into a private network.
bool oauth_login_client::has_moved_inside() {
  const auto before = http_.ssrf.innermost();
  http_.fetch(protocol::parse_url(key_.url).value(), {.head_only = true}, sensitivity::none);
  return http_.ssrf.innermost() != before;
}

result<token_record> oauth_login_client::refresh(token_record record) {
  http_.ssrf.open(record.innermost);
  const auto asked_at = now_();
  const form grant{{"grant_type", "refresh_token"},
                   {"refresh_token", record.refresh_token},
                   {"resource", config_.send_resource ? record.resource : ""}};
  auto answer = request_token(record, grant, sensitivity::login);
  const bool not_allowed =
      answer.failure && answer.failure->code == errc::denied && answer.status == 0;
  if (not_allowed && has_moved_inside()) answer = request_token(record, grant, sensitivity::login);
  if (ends_login(answer.refusal, record.client, config_)) {
    // An issuer that has lost the client would show an error page instead of a login.
    if (config_.client_id.empty()) tokens_.write(registration_key(record.issuer), {});
    record.access_token.clear();
    record.refresh_token.clear();
    return record;
  }
  if (answer.failure)
    return error{calls_for_login(answer) ? errc::needs_auth : answer.failure->code,
                 "its token could not be refreshed: " + answer.failure->message};
  if (const auto usable = check_token_answer(answer.body, !record.dpop_key.empty()); !usable) {
    if (auto rotated = text_in(answer.body, "refresh_token"); !rotated.empty()) {
      record.refresh_token = std::move(rotated);
      save_renewed(record);
    }
    return usable.error();
  }
  record.adopt(answer.body, asked_at);
  return record;
}

result<oauth_login_client::login_plan> oauth_login_client::plan_login(
    std::string_view confirmed_issuer) {
  const auto loaded = load();
  // Only the store could say which authorization server a configured client is for.
  if (!loaded && !config_.client_id.empty() && config_.issuer.empty()) return loaded.error();
  const auto before = loaded.value_or({});
  const auto address = protocol::parse_url(key_.url).value();
  auto found = server_.oauth.is_identity_provider
                   ? discover_identity_provider(http_, server_.url)
                   : discover(http_, server_, address,
                              challenge_hints::from_text(
                                  tokens_.read_or_cached(hints_key(key_.url)).value_or("")));
  if (!found) return found.error();
  const auto& issuer = found->issuer;

  if (const auto trusted = check_issuer(config_, address, issuer, before, confirmed_issuer);
      !trusted)
    return trusted.error();
  const bool has_moved = !same_issuer(before.issuer, issuer.issuer);
  token_record record{
      random_token(),
      issuer.issuer,
      config_.send_resource ? found->resource.resource : "",
      issuer.token_url,
      issuer.revocation_url,
      http_.ssrf.innermost(),
      known_client(config_, issuer).value_or(client{}),
      choose_scope(config_, found->hints, has_moved ? "" : before.scope, found->resource, issuer)};
  // Many authorization servers have DPoP though their MCP servers do not, so the server must ask.
  if (issuer.has_dpop && (found->resource.wants_dpop || found->hints.wants_dpop) &&
      server_.transport != transport_kind::stdio)
    record.dpop_key = make_proof_key();
  return login_plan{std::move(*found), std::move(record)};
}

result<token_record> oauth_login_client::obtain_unattended(std::string_view confirmed_issuer) {
  const auto plan = plan_login(confirmed_issuer);
  if (!plan) return plan.error();
  const auto& record = plan->record;
  form grant{{"resource", record.resource}, {"scope", record.scope}};
  if (config_.grant == "client_credentials") {
    grant.emplace_back("grant_type", "client_credentials");
    return obtain(record, grant);
  }
  auto assertion = config_.grant == "enterprise" ? exchange_identity(record) : config_.assertion;
  if (!assertion) return assertion.error();
  grant.emplace_back("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer");
  grant.emplace_back("assertion", std::move(*assertion));
  return obtain(record, grant);
}

/// Has the identity provider turn the user's ID token into a grant for this one server.
result<std::string> oauth_login_client::exchange_identity(const token_record& record) {
  const client at_provider{config_.idp_client_id, config_.idp_client_secret};
  const auto answer =
      post_form(config_.idp_token_url,
                sign_form({{"grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"},
                           {"requested_token_type", "urn:ietf:params:oauth:token-type:id-jag"},
                           {"subject_token_type", "urn:ietf:params:oauth:token-type:id_token"},
                           {"subject_token", config_.assertion},
                           {"audience", record.issuer},
                           {"resource", record.resource},
                           {"scope", record.scope}},
                          at_provider, {}, {}, now_()),
                sensitivity::secrets, at_provider);
  if (answer.failure) return *answer.failure;
  if (const auto usable = check_token_answer(answer.body); !usable) return usable.error();
  return text_in(answer.body, "access_token");
}

result<token_record> oauth_login_client::obtain(token_record record, const form& grant) {
  const auto asked_at = now_();
  const auto answer = request_token(record, grant, sensitivity::secrets);
  if (answer.failure)
    return explain({answer.failure->code, "got no token: " + answer.failure->message});
  if (const auto usable = check_token_answer(answer.body, !record.dpop_key.empty()); !usable)
    return usable.error();
  record.adopt(answer.body, asked_at);
  return record;
}

error oauth_login_client::explain(error refusal) const {
  return config_.send_resource ? with_resource_advice(std::move(refusal)) : refusal;
}

issuer_answer oauth_login_client::request_token(const token_record& record, const form& grant,
                                                sensitivity risk) {
  const auto send = [&](std::string_view nonce) {
    const auto endpoint = protocol::parse_url(record.token_url);
    return post_form(record.token_url,
                     sign_form(grant, record.client, config_, record.issuer, now_()), risk,
                     record.client,
                     record.dpop_key.empty() || !endpoint
                         ? ""
                         : dpop_signer{record.dpop_key}.prove("POST", *endpoint, nonce, now_()));
  };
  auto answer = send({});
  return answer.refusal == "use_dpop_nonce" ? send(answer.dpop_nonce) : answer;
}

result<void> oauth_login_client::log_out() {
  auto held = tokens_.lock(key_, cancelled_);
  if (!held) return held.error();
  const auto loaded = load();
  if (!loaded) return loaded.error();
  const auto& record = *loaded;
  if (auto erased = tokens_.write(key_, {}); !erased) return erased;
  tokens_.write(hints_key(key_.url), {});
  tokens_.write(registration_key(record.issuer), {});
  held->reset();
  tokens_.signal_login_change();
  if (record.access_token.empty() || record.revocation_url.empty()) return {};
  // A courtesy: the tokens are gone from here whatever the issuer says.
  const bool refreshes = !record.refresh_token.empty();
  http_.ssrf.open(record.innermost);
  http_.timeout = std::chrono::seconds{5};
  post_form(record.revocation_url,
            sign_form({{"token", refreshes ? record.refresh_token : record.access_token},
                       {"token_type_hint", refreshes ? "refresh_token" : "access_token"}},
                      record.client, config_, record.issuer, now_()),
            sensitivity::secrets, record.client);
  return {};
}

issuer_answer oauth_login_client::post(const std::string& endpoint, http_request request,
                                       sensitivity risk, std::vector<std::string> secrets) {
  const auto address = protocol::parse_url(endpoint);
  if (!address)
    return {.failure = error{errc::config, "the endpoint \"" + excerpt(endpoint) + "\" " +
                                               address.error().message}};
  request.method = "POST";
  request.headers.emplace_back("Accept", "application/json");
  auto response = http_.fetch(*address, std::move(request), risk);
  if (!response) return {.failure = response.error()};
  secrets.insert(secrets.end(), server_.secrets.begin(), server_.secrets.end());
  auto answer = read_issuer_answer(response->status, std::move(response->body), secrets);
  answer.dpop_nonce = protocol::header_value(response->headers, "DPoP-Nonce");
  if (answer.failure) answer.failure->message.insert(0, excerpt(address->shown()) + ' ');
  return answer;
}

issuer_answer oauth_login_client::post_form(const std::string& endpoint,
                                            const result<signed_form>& signed_fields,
                                            sensitivity risk, const client& who,
                                            std::string proof) {
  if (!signed_fields) return {.failure = signed_fields.error()};
  const auto& [fields, authorization] = *signed_fields;
  http_request request{.headers = {{"Content-Type", "application/x-www-form-urlencoded"}},
                       .body = encode_form(fields)};
  if (!authorization.empty()) request.headers.emplace_back("Authorization", authorization);
  if (!proof.empty()) request.headers.emplace_back("DPoP", std::move(proof));
  std::vector secrets{who.secret, authorization};
  for (const auto* name :
       {"refresh_token", "code", "code_verifier", "assertion", "client_assertion"})
    secrets.push_back(form_value(fields, name));
  return post(endpoint, std::move(request), risk, std::move(secrets));
}

}  // namespace troupe::oauth
