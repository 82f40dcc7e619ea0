#include "protocol/oauth/token.hpp"

#include <algorithm>
#include <charconv>

#include "protocol/json/writer.hpp"
#include "protocol/oauth/challenge.hpp"
#include "protocol/oauth/crypto.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/digest.hpp"

namespace troupe::oauth {
namespace {

using std::chrono::milliseconds;

/// Some servers send the number as a string.
std::optional<milliseconds> lifetime_in(protocol::json_view answer) {
  constexpr double as_good_as_for_ever = 1e10;
  const auto spelt = text_in(answer, "expires_in");
  auto seconds = answer["expires_in"].number().value_or(0);
  if (!spelt.empty()) std::from_chars(spelt.data(), spelt.data() + spelt.size(), seconds);
  if (seconds >= 1 && seconds < as_good_as_for_ever)
    return milliseconds{static_cast<std::int64_t>(seconds * 1000)};
  return std::nullopt;
}

std::string without_secrets(std::string text, const std::vector<std::string>& secrets) {
  for (const auto& secret : secrets)
    for (auto at = text.find(secret); !secret.empty() && at != std::string::npos;
         at = text.find(secret, at + 3))
      text.replace(at, secret.size(), "***");
  return text;
}

bool is_dpop_token(protocol::json_view answer) {
  return protocol::equals_ignoring_case(text_in(answer, "token_type"), "DPoP");
}

}  // namespace

std::string login_slot(const oauth_config& config) {
  form parts{{"issuer", config.issuer}, {"client", config.client_id}};
  if (!is_interactive(config))
    parts.insert(parts.end(), {{"grant", config.grant},
                               {"scope", config.scope},
                               {"subject", protocol::sha256_hex(subject_of(config.assertion))}});
  return "login?" + encode_form(parts);
}

void token_record::adopt(protocol::json_view answer, milliseconds asked_at) {
  access_token = text_in(answer, "access_token");
  if (auto rotated = text_in(answer, "refresh_token"); !rotated.empty())
    refresh_token = std::move(rotated);
  if (scope.empty()) scope = unite_scopes(text_in(answer, "scope"), {});
  is_bound = is_dpop_token(answer);
  obtained_at = asked_at;
  const auto lifetime = lifetime_in(answer);
  expires_at = lifetime ? std::optional{asked_at + *lifetime} : std::nullopt;
}

protocol::bearer token_record::bearer(bool renews_itself) const {
  constexpr milliseconds usual_lead = std::chrono::minutes{5};
  if (access_token.empty()) return {};
  auto renew_at = expires_at;
  if (expires_at && (renews_itself || !refresh_token.empty()))
    *renew_at -= std::min(usual_lead, (*expires_at - obtained_at) / 2);
  return {access_token,
          {renew_at, expires_at},
          login,
          protocol::sha256_hex(text()),
          is_bound ? dpop_key : ""};
}

std::string token_record::text() const {
  protocol::object_writer out;
  out.string("login", login)
      .string("issuer", issuer)
      .string("resource", resource)
      .string("tokenUrl", token_url)
      .string("revocationUrl", revocation_url)
      .integer("zone", static_cast<std::int64_t>(innermost))
      .raw("client", client.text())
      .string("scope", scope)
      .string("accessToken", access_token)
      .string("refreshToken", refresh_token)
      .integer("obtainedAt", obtained_at.count());
  if (expires_at) out.integer("expiresAt", expires_at->count());
  if (!dpop_key.empty()) out.string("dpopKey", dpop_key).raw("isBound", is_bound ? "true" : "");
  return out.str();
}

token_record token_record::from_text(std::string text) {
  const auto stored = read_object(std::move(text));
  const protocol::json_view object{stored};
  const auto expiry = object["expiresAt"].integer();
  return {text_in(object, "login"),
          text_in(object, "issuer"),
          text_in(object, "resource"),
          text_in(object, "tokenUrl"),
          text_in(object, "revocationUrl"),
          static_cast<network_zone>(object["zone"].integer().value_or(0)),
          client::from_text(object["client"]),
          text_in(object, "scope"),
          text_in(object, "accessToken"),
          text_in(object, "refreshToken"),
          milliseconds{object["obtainedAt"].integer().value_or(0)},
          expiry ? std::optional{milliseconds{*expiry}} : std::nullopt,
          text_in(object, "dpopKey"),
          object["isBound"].is_true()};
}

issuer_answer read_issuer_answer(int status, std::string body,
                                 const std::vector<std::string>& secrets) {
  issuer_answer answer{.body = read_object(std::move(body)), .status = status};
  // Some servers refuse with 200.
  const auto code = text_in(answer.body, "error");
  if (status / 100 == 2 && code.empty() && !answer.body.empty()) return answer;
  const bool may_pass = code.empty() || status >= 500 || status == 408 || status == 429 ||
                        code == "server_error" || code == "temporarily_unavailable" ||
                        code == "slow_down";
  auto words = code;
  if (const auto detail = text_in(answer.body, "error_description"); !detail.empty())
    words += ": " + detail;
  if (answer.body.empty()) words = "no JSON object";
  auto message = "answered HTTP " + std::to_string(status);
  if (!words.empty()) message += " (" + excerpt(without_secrets(std::move(words), secrets)) + ')';
  if (!may_pass) answer.refusal = code;
  answer.failure = error{may_pass ? errc::unreachable : errc::denied, std::move(message)};
  return answer;
}

result<void> check_token_answer(protocol::json_view answer, bool sent_proof) {
  const auto token = text_in(answer, "access_token");
  if (token.empty() || !std::ranges::all_of(token, [](char c) { return c > ' ' && c < 0x7f; }))
    return error{errc::unreachable, "the authorization server sent no usable token"};
  if (is_dpop_token(answer) && !sent_proof)
    return error{errc::denied, "the authorization server sent a DPoP token, though it got no key"};
  return {};
}

bool calls_for_login(const issuer_answer& answer) {
  const auto status = answer.status;
  return !answer.refusal.empty() || status == 400 || status == 401 || status == 404 ||
         status == 410;
}

bool ends_login(std::string_view refusal, const client& who, const oauth_config& config) {
  // A configured secret or metadata document can be mended, and the login is then as good as
  // before.
  if (refusal == "invalid_client" || refusal == "unauthorized_client")
    return config.client_id.empty() && who.id != config.client_metadata_url;
  return lists({"invalid_grant", "invalid_token", "access_denied", "bad_refresh_token",
                "invalid_refresh_token"},
               refusal);
}

}  // namespace troupe::oauth
