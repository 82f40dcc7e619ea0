#include "services/gateway/http/authenticator.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <set>

#include "protocol/gateway/tokens.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/digest.hpp"
#include "protocol/tools/names.hpp"

namespace troupe::serving {

using protocol::header_value;
using transports::plain_response;

result<http_keys> read_http_keys(const http_access& access) {
  http_keys keys;
  if (access.certificate_file.empty() != access.key_file.empty())
    return error{errc::usage, "HTTPS needs both a certificate and its key"};
  if (!access.certificate_file.empty()) {
    auto loaded = transports::load_certificate(access.certificate_file, access.key_file);
    if (!loaded) return loaded.error();
    keys.certificate = std::move(*loaded);
  }
  if (!access.tokens) return keys;
  auto& holders = keys.tokens.emplace();
  std::set<std::string> digests;
  for (const auto& token : *access.tokens) {
    auto digest = protocol::digest_of(token);
    if (!digest) return digest.error();
    if (!digests.insert(*digest).second)
      return error{errc::usage, "a token is the same as another"};
    auto name = token.name.empty() ? protocol::token_id(*digest) : token.name;
    holders.push_back({{std::move(name), protocol::as_limit(token.allow), true, true},
                       std::move(*digest),
                       token.chat,
                       token.admin,
                       token.metrics});
  }
  return keys;
}

authenticator::authenticator(const gateway_settings& settings,
                             const transports::listening_socket& bound)
    : settings_(settings), bound_host_{bound.loopback, {bound.host}} {
  std::array<char, HOST_NAME_MAX + 1> machine{};
  if (!bound.loopback && gethostname(machine.data(), machine.size() - 1) == 0)
    bound_host_.names.push_back(protocol::lower_case(machine.data()));
}

void authenticator::set_tokens(std::optional<std::vector<token_holder>> tokens) {
  if (!tokens) {
    if (!own_user_) own_user_ = std::make_shared<token_holder>(token_holder{{"http", {}, true}});
    return;
  }
  const auto before = std::exchange(holders_, {});
  for (const auto& old : before) old->revoked = true;
  for (auto& token : *tokens) {
    const auto kept = std::ranges::find_if(before, [&](const holder& old) {
      return old->digest == token.digest && old->name == token.name && old->allow == token.allow &&
             old->chat == token.chat && old->admin == token.admin && old->metrics == token.metrics;
    });
    holders_.push_back(kept != before.end() ? *kept : std::make_shared<token_holder>(token));
    holders_.back()->revoked = false;
  }
}

std::optional<transports::outbound_response> authenticator::check_host_and_origin(
    const protocol::header_list& request, protocol::header_list& response) const {
  const auto host = header_value(request, "Host");
  if (!protocol::is_own_host(host, bound_host_, settings_))
    return plain_response(403, "this Host is not one of the gateway's; see gateway.allowedHosts");
  auto origin = header_value(request, "Origin");
  if (origin.empty()) return {};
  const auto verdict = protocol::classify_origin(origin, host, settings_);
  if (verdict == protocol::origin_verdict::foreign)
    return plain_response(403, "this Origin may not use the gateway; see gateway.allowedOrigins");
  if (verdict == protocol::origin_verdict::listed) {
    response.emplace_back("Access-Control-Allow-Origin", std::move(origin));
    response.emplace_back("Access-Control-Expose-Headers", "Mcp-Session-Id, WWW-Authenticate");
    response.emplace_back("Vary", "Origin");
  }
  return {};
}

transports::outbound_response authenticator::preflight_response(
    const protocol::header_list& request) {
  return {.status = 204,
          .headers = {{"Access-Control-Allow-Methods", "GET, POST, PATCH, DELETE"},
                      {"Access-Control-Allow-Headers",
                       header_value(request, "Access-Control-Request-Headers")}}};
}

authenticator::holder authenticator::identify(const transports::inbound_request& request) const {
  if (own_user_) return request.from_own_user ? own_user_ : nullptr;
  const auto digest =
      protocol::sha256_hex(protocol::bearer_secret(header_value(request.headers, "Authorization")));
  holder found;
  for (const auto& known : holders_)
    if (protocol::same_digest(known->digest, digest)) found = known;
  return found;
}

transports::outbound_response authenticator::challenge(const protocol::header_list& request) const {
  // Not 401, which would send a client looking for a login.
  if (own_user_)
    return plain_response(403,
                          "this gateway has no tokens, so it admits only processes of the user who "
                          "runs it; to admit others, start it with --token-file");
  const bool tried = !header_value(request, "Authorization").empty();
  auto response = plain_response(
      401, tried ? "the token is not valid" : "send a token as `Authorization: Bearer TOKEN`");
  response.headers.emplace_back(
      "WWW-Authenticate",
      tried ? R"(Bearer realm="troupe", error="invalid_token")" : R"(Bearer realm="troupe")");
  return response;
}

}  // namespace troupe::serving
