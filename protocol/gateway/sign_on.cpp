#include "protocol/gateway/sign_on.hpp"

#include <algorithm>
#include <set>

#include "protocol/json/array.hpp"
#include "protocol/json/writer.hpp"

namespace troupe::protocol {
namespace {

bool is_confidential(const url& address) {
  return address.secure || is_loopback(address.host);
}

/// See RFC 6749, section 3.3.
bool is_scope(const std::string& text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return c > ' ' && c <= '~' && c != '"' && c != '\\';
  });
}

}  // namespace

result<protected_resource> protected_resource::of(const gateway_settings& rules) {
  const auto& oidc = rules.oidc.value();
  const auto issuer = parse_url(oidc.issuer);
  if (!issuer || !is_confidential(*issuer))
    return error{errc::config, "gateway.oidc.issuer must be an HTTPS URL, or one on loopback"};
  if (oidc.audience.empty()) return error{errc::config, "gateway.oidc needs an audience"};
  if (!std::ranges::all_of(oidc.scopes, is_scope))
    return error{errc::config, "gateway.oidc.scopes must have one scope in each item"};
  auto origin = parse_url(rules.public_url.empty() ? oidc.audience : rules.public_url);
  if (!origin || !is_confidential(*origin) ||
      (origin->target != "/" && origin->target != "/mcp" && origin->target != "/mcp/"))
    return error{errc::config,
                 std::string{rules.public_url.empty()
                                 ? "gateway.oidc.audience is not the gateway's address, so "
                                 : ""} +
                     "gateway.publicUrl must say where people reach the gateway, such as "
                     "https://mcp.example.com; only loopback may be plain HTTP"};
  origin->target = "/";
  return protected_resource{oidc, std::move(*origin)};
}

std::string protected_resource::challenge(std::string_view problem) const {
  auto text = R"(Bearer resource_metadata=")" + origin.origin() +
              R"(/.well-known/oauth-protected-resource/mcp")";
  for (const auto& scope : oidc.scopes)
    text.append(&scope == &oidc.scopes.front() ? R"(, scope=")" : " ").append(scope);
  if (!oidc.scopes.empty()) text += '"';
  if (!problem.empty())
    text.append(R"(, error="invalid_token", error_description=")").append(problem).append("\"");
  return text;
}

std::string protected_resource::metadata() const {
  // A client asks for a token for the resource, which an issuer mostly makes its audience.
  const auto audience = parse_url(oidc.audience);
  const bool is_here = audience && same_origin(*audience, origin);
  const auto quoted = [](const std::string& text) { return json_string(text); };
  return object_writer{}
      .string("resource", is_here ? oidc.audience : origin.origin() + "/mcp")
      .raw("authorization_servers", '[' + quoted(oidc.issuer) + ']')
      .raw("scopes_supported", oidc.scopes.empty() ? "" : array_of(oidc.scopes, quoted))
      .raw("bearer_methods_supported", R"(["header"])")
      .str();
}

std::optional<oidc_group> rights_of(const std::vector<std::string>& groups,
                                    const gateway_settings& rules) {
  const auto& known = rules.oidc.value().groups;
  std::optional<oidc_group> all;
  std::set<std::string> patterns;
  std::optional<std::size_t> best_rate;
  for (const auto& name : groups) {
    const auto found = known.find(name);
    if (found == known.end()) continue;
    const auto& group = found->second;
    if (!all) all.emplace();
    all->chat = all->chat || group.chat;
    all->admin = all->admin || group.admin;
    all->metrics = all->metrics || group.metrics;
    patterns.insert(group.allow.begin(), group.allow.end());
    // A group that gives no tools does not raise the rate at which those of another are called.
    if (group.allow.empty() && !group.calls_per_second) continue;
    const auto rate = group.calls_per_second.value_or(rules.calls_per_second);
    best_rate = rate == 0 || best_rate == 0U ? 0 : std::max(rate, best_rate.value_or(0));
  }
  if (!all) return {};
  all->allow.assign(patterns.begin(), patterns.end());
  all->calls_per_second = best_rate.value_or(rules.calls_per_second);
  return all;
}

}  // namespace troupe::protocol
