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
#include "services/gateway/sign_on/jwt_authenticator.hpp"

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

authenticator::authenticator(gateway_context& context, const transports::listening_socket& bound,
                             std::function<void()> on_rights_ended)
    : context_(context),
      settings_(context.settings),
      on_rights_ended_(std::move(on_rights_ended)),
      bound_host_{bound.loopback, {bound.host}} {
  std::array<char, HOST_NAME_MAX + 1> machine{};
  if (!bound.loopback && gethostname(machine.data(), machine.size() - 1) == 0)
    bound_host_.names.push_back(protocol::lower_case(machine.data()));
}

authenticator::~authenticator() = default;

/// Wrong settings admit nobody by them, so that a typing error never keeps anybody's rights alive.
void authenticator::apply_settings() {
  own_host_.reset();
  const auto without_groups = [](protocol::protected_resource resource) {
    resource.oidc.groups.clear();
    return std::pair{resource.oidc, resource.origin};
  };
  const auto wanted = settings_.oidc ? protocol::protected_resource::of(settings_) : error{};
  if (people_ && wanted && without_groups(people_->resource) == without_groups(*wanted))
    return people_->apply_groups();
  if (!wanted && settings_.oidc) context_.warn(wanted.error().message + "; nobody can sign in");
  const auto waiting =
      people_ ? people_->keys.take_waiting() : std::vector<std::function<void()>>{};
  people_ =
      wanted ? std::make_unique<jwt_authenticator>(context_, *wanted, on_rights_ended_) : nullptr;
  if (own_user_ && settings_.oidc) {
    own_user_->revoked = true;
    own_user_ = nullptr;
  }
  on_rights_ended_();
  for (const auto& then : waiting) then();
}

void authenticator::set_tokens(std::optional<std::vector<token_holder>> tokens) {
  if (!tokens) {
    if (!own_user_ && !settings_.oidc)
      own_user_ = std::make_shared<token_holder>(token_holder{{"http", {}, true}});
    return;
  }
  const auto before = std::exchange(holders_, {});
  for (const auto& [digest, old] : before) old->revoked = true;
  for (auto& token : *tokens) {
    const auto found = before.find(token.digest);
    const auto old = found != before.end() ? found->second : nullptr;
    const bool is_kept = old && old->name == token.name && old->allow == token.allow &&
                         old->chat == token.chat && old->admin == token.admin &&
                         old->metrics == token.metrics;
    (holders_[token.digest] = is_kept ? old : std::make_shared<token_holder>(token))->revoked =
        false;
  }
}

std::optional<transports::outbound_response> authenticator::check_host_and_origin(
    const protocol::header_list& request, protocol::header_list& response) const {
  const auto host = header_value(request, "Host");
  if (host != own_host_ && !protocol::is_own_host(host, bound_host_, settings_) &&
      !(people_ && protocol::equals_ignoring_case(host, people_->resource.origin.authority())))
    return plain_response(403, "this Host is not one of the gateway's; see gateway.allowedHosts");
  if (host != own_host_) own_host_ = host;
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

auto authenticator::identify(const transports::inbound_request& request) const -> result<holder> {
  if (own_user_) return request.from_own_user ? result<holder>{own_user_} : error{errc::denied};
  const auto authorization = header_value(request.headers, "Authorization");
  const auto secret = protocol::bearer_secret(authorization);
  const auto digest = protocol::sha256_hex(secret);
  if (const auto found = holders_.find(digest); found != holders_.end()) return found->second;
  if (people_ && secret.find('.') != std::string_view::npos)
    return people_->identify(secret, digest);
  return error{errc::denied, "is not valid"};
}

bool authenticator::may_need_keys(const error& failure) const {
  return people_ && (failure.code == errc::needs_auth || failure.code == errc::unreachable) &&
         !people_->keys.has_just_failed();
}

bool authenticator::after_new_keys(std::function<void()> then) {
  return people_->keys.after_fetch(std::move(then));
}

transports::outbound_response authenticator::metadata() const {
  if (!people_) return plain_response(404, "this gateway has no single sign-on");
  return {200,
          "application/json",
          people_->resource.metadata(),
          {{"Access-Control-Allow-Origin", "*"}}};
}

transports::outbound_response authenticator::challenge(const protocol::header_list& request,
                                                       const error& failure) const {
  // Not 401, which would send a client looking for a login.
  if (own_user_)
    return plain_response(403,
                          "this gateway has no tokens, so it admits only processes of the user who "
                          "runs it; to admit others, start it with --token-file");
  const bool tried = !header_value(request, "Authorization").empty();
  const auto problem = tried ? "the token " + failure.message : "";
  // Another login would mend neither of these.
  if (failure.code == errc::untrusted) return plain_response(403, problem);
  if (failure.code == errc::unreachable) return plain_response(503, problem);
  auto response =
      plain_response(401, tried ? problem : "send a token as `Authorization: Bearer TOKEN`");
  response.headers.emplace_back("WWW-Authenticate",
                                people_ ? people_->resource.challenge(problem)
                                : tried ? R"(Bearer realm="troupe", error="invalid_token")"
                                        : R"(Bearer realm="troupe")");
  return response;
}

}  // namespace troupe::serving
