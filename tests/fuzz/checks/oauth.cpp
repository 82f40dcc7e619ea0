// What servers, issuers and browsers say in a login. The first line is a server's URL, a challenge
// or a form, and the second a document.

#include "protocol/oauth/authorization.hpp"
#include "protocol/oauth/challenge.hpp"
#include "protocol/oauth/crypto.hpp"
#include "protocol/oauth/jwt.hpp"
#include "protocol/oauth/metadata.hpp"
#include "protocol/oauth/token.hpp"
#include "protocol/text/base64.hpp"
#include "tests/fuzz/support/tools.hpp"
#include "tests/fuzz/targets.hpp"

namespace troupe::fuzz {
namespace {

void check_challenge(std::string_view header) {
  const auto seen = oauth::parse_challenge(header);
  MUST(is_printable(seen.scope) && oauth::unite_scopes(seen.scope, seen.scope) == seen.scope);
  oauth::challenge_hints hints;
  hints.add(seen, false);
  MUST(oauth::challenge_hints::from_text(hints.text()).text() == hints.text());

  // Nothing within a quoted value counts as a parameter.
  std::string wrapped = R"(Bearer resource_metadata=")";
  for (const char c : header) wrapped.append(c == '"' || c == '\\' ? "\\" : "") += c;
  const auto inner = oauth::parse_challenge(wrapped + '"');
  MUST(inner.resource_metadata == header && inner.scope.empty() && inner.error.empty());
}

void check_form(std::string_view text) {
  const oauth::form fields{{"state", std::string{text} + '.'}, {"code", "1"}};
  MUST(oauth::decode_form(oauth::encode_form(fields)) == fields);

  const auto arrived = oauth::redirect_fields(text);
  const auto code =
      oauth::read_redirect(arrived, {.issuer = "https://issuer.test", .sends_iss = true});
  MUST(code ? oauth::form_value(arrived, "iss") == "https://issuer.test"
            : is_printable(code.error().message));
  oauth::subject_of(text);
}

void check_metadata(const protocol::url& server, const json_text& document) {
  const auto resource = oauth::read_resource_metadata(document, server);
  if (resource) {
    MUST(protocol::same_origin(protocol::parse_url(resource->resource).value(), server));
    MUST(!resource->issuers.empty() && is_printable(resource->scopes));
  } else {
    MUST(is_printable(resource.error().message));
  }
  for (const auto& place : oauth::issuer_metadata_urls(server))
    MUST(protocol::same_origin(place, server) && is_visible(place.text()));

  const auto issuer = oauth::read_issuer_metadata(document, server.text());
  if (!issuer) return;
  const auto endpoint = protocol::parse_url(issuer->token_url);
  if (!endpoint) return;
  MUST(is_visible(endpoint->text()));
  // With nothing trusted, an issuer on the internet can send no secret anywhere but over HTTPS.
  if (oauth::ssrf_policy{}.check(*endpoint, true))
    MUST(endpoint->secure && !protocol::is_loopback(endpoint->host));
}

void check_tokens(std::string_view body) {
  const auto answer = oauth::read_issuer_answer(200, std::string{body}, {"hunter2"});
  if (answer.failure) {
    MUST(is_printable(answer.failure->message));
    MUST(answer.failure->message.find("hunter2") == std::string::npos);
  } else if (oauth::check_token_answer(answer.body)) {
    oauth::token_record record{.client = oauth::read_registration(answer.body, {})};
    record.adopt(answer.body, std::chrono::hours{500'000});
    MUST(is_visible(record.access_token));
    MUST(!record.expires_at || *record.expires_at > record.obtained_at);
    MUST(oauth::token_record::from_text(record.text()).text() == record.text());
  }
  MUST(is_json_line(oauth::token_record::from_text(std::string{body}).text()));
  MUST(is_json_line(oauth::registration::from_text(std::string{body}).text()));
}

/// `first` serves as a token, as a token's header and as its claims.
void check_jwt(std::string_view first, const json_text& published) {
  const oauth::key_set keys{published};
  const auto part = protocol::base64url(first);
  const auto signed_text = part + '.' + part + '.';
  for (const std::size_t signature_size : {64, 256}) {
    const auto forged = signed_text + protocol::base64url(std::string(signature_size, 'x'));
    MUST(!keys.verify(forged));
  }
  MUST(!keys.verify(first));
  const std::chrono::milliseconds now = std::chrono::hours{500'000};
  const auto expires_at = oauth::check_claims(oauth::read_object(std::string{first}),
                                              "https://issuer.test", "troupe", now);
  MUST(expires_at ? *expires_at > now : is_printable(expires_at.error().message));
}

}  // namespace

void check_oauth(std::string_view input) {
  const auto lines = lines_of(input, 2);
  check_challenge(lines[0]);
  check_form(lines[0]);
  if (const auto server = protocol::parse_url(lines[0]))
    check_metadata(*server, oauth::read_object(std::string{lines[1]}));
  check_tokens(lines[1]);
  check_jwt(lines[0], oauth::read_object(std::string{lines[1]}));
}

}  // namespace troupe::fuzz
