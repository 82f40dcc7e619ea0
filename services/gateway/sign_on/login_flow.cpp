#include "services/gateway/sign_on/login_flow.hpp"

#include "actors/runtime/values.hpp"
#include "protocol/oauth/authorization.hpp"
#include "protocol/oauth/sealing.hpp"
#include "protocol/text/digest.hpp"
#include "protocol/text/text.hpp"
#include "services/gateway/sign_on/identity_provider.hpp"
#include "transports/os/clocks.hpp"

namespace troupe::serving {
namespace {

using transports::outbound_response;

constexpr std::chrono::hours login_link_lifetime{1};
constexpr std::chrono::minutes login_step_lifetime{10};
constexpr auto sign_in_callback = "callback";

std::string cookie_in(const protocol::header_list& headers, const std::string& name) {
  const auto all = "; " + protocol::header_value(headers, "Cookie");
  const auto found = all.find("; " + name + '=');
  if (found == std::string::npos) return {};
  const auto start = found + name.size() + 3;
  return all.substr(start, all.find(';', start) - start);
}

}  // namespace

result<std::optional<login_offer>> login_flow::offer(std::uint64_t person,
                                                     const std::string& server) {
  const ticket held{person, server, {.state = {}, .verifier = {}}};
  const auto launch = server_of(held);
  if (!launch && launch.error().code == errc::usage) return std::optional<login_offer>{};
  const auto key = launch ? oauth::login_key(*launch) : launch.error();
  if (!key) return key.error();
  const auto earlier = oauth::stored_token(*backend_.tokens, *key);
  if (!earlier) return earlier.error();
  const auto link = sealed(held, {}, login_link_lifetime);
  if (!link) return link.error();
  return std::optional{
      login_offer{resource_.origin.origin() + "/login?" + oauth::encode_form({{"link", *link}}),
                  *key, earlier->login}};
}

result<outbound_response> login_flow::serve(const std::string& path,
                                            const transports::inbound_request& request) {
  const auto fields = oauth::redirect_fields(request.target);
  const auto state = oauth::form_value(fields, "state");
  auto held = opened(path.empty() ? oauth::form_value(fields, "link")
                                  : cookie_in(request.headers, cookie_name(state)),
                     path);
  if (!held) return held.error();
  if (path.empty()) {
    const auto provider = identity_provider_of(resource_.oidc);
    return provider ? begin(*provider, *held, sign_in_callback) : provider.error();
  }
  if (state != held->flow.state)
    return error{errc::usage, "this answer is not for the login that this browser began"};
  auto response =
      path == sign_in_callback ? after_sign_in(*held, fields) : after_login(*held, fields);
  if (response) response->headers.emplace_back("Set-Cookie", cookie(state, {}, {}));
  return response;
}

/// Sends the browser to the authorization server of `at`, which will send it back to `path`.
result<outbound_response> login_flow::begin(const protocol::launch& at, ticket next,
                                            const std::string& path) {
  next.flow = {resource_.origin.origin() + "/login/" + path};
  const auto address = client_for(at).begin_login(next.flow);
  if (!address) return address.error();
  const auto value = sealed(next, protocol::percent_decode(path), login_step_lifetime);
  if (!value) return value.error();
  return outbound_response{
      .status = 303,
      .headers = {{"Location", *address},
                  {"Set-Cookie", cookie(next.flow.state, *value, login_step_lifetime)}}};
}

result<outbound_response> login_flow::after_sign_in(const ticket& held, const oauth::form& fields) {
  const auto& oidc = resource_.oidc;
  const auto provider = identity_provider_of(oidc);
  const auto claims =
      provider ? client_for(*provider).finish_sign_in(held.flow, fields) : provider.error();
  if (!claims) return claims.error();
  const auto subject = oauth::claim_at(*claims, oidc.subject_claim).string().value_or("");
  if (actors::login_owner_named(actors::signed_in_name(oidc.issuer, subject)) != held.person)
    return error{errc::denied,
                 "this link is for another person than the one who is signed in here; to get "
                 "your own, call one of the server's tools"};
  const auto launch = server_of(held);
  if (!launch) return launch.error();
  return begin(*launch, held,
               std::string{sign_in_callback} + '/' + protocol::percent_encode(held.server));
}

result<outbound_response> login_flow::after_login(const ticket& held, const oauth::form& fields) {
  const auto launch = server_of(held);
  const auto done = launch ? client_for(*launch).finish_login(held.flow, fields) : launch.error();
  if (!done) return done.error();
  backend_.announce();
  return transports::plain_response(
      200,
      "You are logged in to " + protocol::escape_line(held.server) + ". You can close this page.");
}

/// Fails with `usage` if the server has no personal logins.
result<protocol::launch> login_flow::server_of(const ticket& held) const {
  auto launch = backend_.resolve(held.server);
  if (!launch) return launch;
  if (!launch->oauth.applies || !launch->oauth.is_personal)
    return error{errc::usage, "people do not log in to this server themselves"};
  launch->oauth.owner = held.person;
  return launch;
}

oauth::oauth_login_client login_flow::client_for(const protocol::launch& at) const {
  return {at, *backend_.tokens, transports::wall_time, stop_};
}

result<std::string> login_flow::sealing_key() const {
  auto& tokens = *backend_.tokens;
  // This record is never written again, so a new key of the store needs a new one.
  const oauth::credential_key name{"gateway", "key for login links " + tokens.key_fingerprint()};
  if (auto known = tokens.read(name); !known || !known->empty()) return known;
  const auto held = tokens.lock(name, stop_);
  if (!held) return held.error();
  if (auto known = tokens.read(name); !known || !known->empty()) return known;
  auto made = oauth::random_token();
  if (const auto saved = tokens.write(name, made); !saved) return saved.error();
  return made;
}

/// Only the route at `path` can open the result, so that no step can be skipped.
result<std::string> login_flow::sealed(const ticket& held, const std::string& path,
                                       milliseconds lifetime) const {
  const auto key = sealing_key();
  if (!key) return key.error();
  return oauth::seal(protocol::object_writer{}
                         .string("person", std::to_string(held.person))
                         .string("server", held.server)
                         .integer("until", (transports::wall_time() + lifetime).count())
                         .raw("flow", held.flow.state.empty() ? "" : held.flow.text())
                         .str(),
                     *key, "login/" + path);
}

auto login_flow::opened(const std::string& text, const std::string& path) const -> result<ticket> {
  const auto key = sealing_key();
  if (!key) return key.error();
  const auto plain = oauth::read_object(oauth::unseal(text, *key, "login/" + path).value_or(""));
  const protocol::json_view held{plain};
  if (held["until"].integer().value_or(0) < transports::wall_time().count())
    return error{
        errc::usage,
        path.empty()
            ? "this link is incomplete or has expired; to get another, call one of the server's "
              "tools"
            : "this login has expired, or was begun in another browser; open its link again"};
  return ticket{std::stoull(oauth::text_in(held, "person")), oauth::text_in(held, "server"),
                oauth::web_login::from_text(held["flow"])};
}

/// Each login has its own cookie. With the prefix, no other host of the domain can set it.
std::string login_flow::cookie_name(const std::string& state) const {
  constexpr std::size_t digits = 12;
  return (resource_.origin.secure ? "__Host-troupe-login-" : "troupe-login-") +
         protocol::sha256_hex(state).substr(0, digits);
}

std::string login_flow::cookie(const std::string& state, const std::string& value,
                               std::chrono::seconds lifetime) const {
  return cookie_name(state) + '=' + value +
         "; Path=/; HttpOnly; SameSite=Lax; Max-Age=" + std::to_string(lifetime.count()) +
         (resource_.origin.secure ? "; Secure" : "");
}

}  // namespace troupe::serving
