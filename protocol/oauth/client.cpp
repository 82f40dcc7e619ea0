#include "protocol/oauth/client.hpp"

#include "protocol/json/writer.hpp"
#include "protocol/oauth/crypto.hpp"
#include "protocol/text/base64.hpp"

namespace troupe::oauth {
namespace {

constexpr auto no_secret = "none";
constexpr auto secret_in_header = "client_secret_basic";
constexpr auto secret_in_form = "client_secret_post";

std::string secret_method(const issuer_metadata& issuer) {
  const auto& offered = issuer.auth_methods;
  return lists(offered, secret_in_form) && !lists(offered, secret_in_header) ? secret_in_form
                                                                             : secret_in_header;
}

std::string method_to_register(const issuer_metadata& issuer) {
  const auto& offered = issuer.auth_methods;
  return offered.empty() || lists(offered, no_secret) ? no_secret : secret_method(issuer);
}

std::string client_claims(std::string_view id, std::string_view issuer,
                          std::chrono::milliseconds now) {
  constexpr std::int64_t lifetime_seconds = 300;
  const auto seconds = now / std::chrono::seconds{1};
  return protocol::object_writer{}
      .string("iss", id)
      .string("sub", id)
      .string("aud", issuer)
      .string("jti", random_token())
      .integer("iat", seconds)
      .integer("exp", seconds + lifetime_seconds)
      .str();
}

}  // namespace

std::string client::text() const {
  return protocol::object_writer{}
      .string("id", id)
      .string("secret", secret)
      .string("authMethod", auth_method)
      .str();
}

client client::from_text(protocol::json_view object) {
  return {text_in(object, "id"), text_in(object, "secret"), text_in(object, "authMethod")};
}

std::optional<client> known_client(const oauth_config& config, const issuer_metadata& issuer) {
  if (!config.client_id.empty()) return client{config.client_id, {}, secret_method(issuer)};
  if (!config.client_metadata_url.empty() && issuer.takes_client_documents)
    return client{config.client_metadata_url, {}, no_secret};
  return std::nullopt;
}

std::string registration::text() const {
  return protocol::object_writer{}
      .raw("client", client.text())
      .string("redirectUri", redirect_uri)
      .string("scope", scope)
      .str();
}

registration registration::from_text(std::string text) {
  const auto object = read_object(std::move(text));
  return {client::from_text(protocol::json_view{object}["client"]), text_in(object, "redirectUri"),
          text_in(object, "scope")};
}

std::string registration_request(const issuer_metadata& issuer, std::string_view client_name,
                                 std::string_view redirect_uri, std::string_view scope) {
  protocol::object_writer request;
  request.string("client_name", client_name)
      .string("application_type", redirect_uri.starts_with("https:") ? "web" : "native")
      .raw("redirect_uris", '[' + protocol::json_string(redirect_uri) + ']')
      .raw("grant_types", R"(["authorization_code","refresh_token"])")
      .raw("response_types", R"(["code"])")
      .string("token_endpoint_auth_method", method_to_register(issuer));
  if (!scope.empty()) request.string("scope", scope);
  return request.str();
}

client read_registration(protocol::json_view answer, const issuer_metadata& issuer) {
  client made{text_in(answer, "client_id"), text_in(answer, "client_secret"),
              text_in(answer, "token_endpoint_auth_method")};
  // An issuer that lists no methods and hands out a secret expects it back.
  if (made.auth_method.empty())
    made.auth_method = issuer.auth_methods.empty() ? secret_in_header : method_to_register(issuer);
  return made;
}

result<signed_form> sign_form(form fields, const client& who, const oauth_config& config,
                              std::string_view issuer, std::chrono::milliseconds now) {
  const auto& secret = config.client_id.empty() ? who.secret : config.client_secret;
  if (!config.private_key.empty()) {
    auto proof = sign_jwt(client_claims(who.id, issuer, now), config.private_key);
    if (!proof) return proof.error();
    fields.emplace_back("client_assertion_type",
                        "urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
    fields.emplace_back("client_assertion", std::move(*proof));
  } else if (who.auth_method == secret_in_form) {
    fields.emplace_back("client_secret", secret);
  } else if (who.auth_method != no_secret && !secret.empty()) {
    return signed_form{std::move(fields),
                       "Basic " + protocol::base64(protocol::percent_encode(who.id) + ':' +
                                                   protocol::percent_encode(secret))};
  }
  fields.emplace_back("client_id", who.id);
  return signed_form{std::move(fields)};
}

}  // namespace troupe::oauth
