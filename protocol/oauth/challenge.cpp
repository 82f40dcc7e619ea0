#include "protocol/oauth/challenge.hpp"

#include "protocol/json/writer.hpp"
#include "protocol/oauth/form.hpp"
#include "protocol/text/ascii.hpp"

namespace troupe::oauth {
namespace {

void skip_any(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(characters)));
}

std::string_view take_until(std::string_view& text, std::string_view ends) {
  const auto word = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(word.size());
  return word;
}

std::string take_parameter_value(std::string_view& text) {
  if (!text.starts_with('"')) return std::string{take_until(text, ", \t")};
  std::string value;
  std::size_t at = 1;
  for (; at < text.size() && text[at] != '"'; ++at)
    value += text[at] == '\\' && at + 1 < text.size() ? text[++at] : text[at];
  text.remove_prefix(std::min(text.size(), at + 1));
  return value;
}

}  // namespace

bearer_challenge parse_challenge(std::string_view header) {
  bearer_challenge bearer;
  bearer_challenge dpop;
  // In a tool's result the scheme is sometimes left out.
  auto* current = &bearer;
  bool offers_bearer = false;
  for (skip_any(header, ", \t"); !header.empty(); skip_any(header, ", \t")) {
    const auto name = protocol::lower_case(take_until(header, "=, \t"));
    skip_any(header, " \t");
    if (!header.starts_with('=')) {
      current = name == "bearer" ? &bearer : name == "dpop" ? &dpop : nullptr;
      offers_bearer = offers_bearer || name == "bearer";
      dpop.wants_dpop = dpop.wants_dpop || name == "dpop";
      continue;
    }
    skip_any(header, "= \t");
    auto value = take_parameter_value(header);
    if (current == nullptr) continue;
    if (name == "error") current->error = value;
    if (name == "scope") current->scope = unite_scopes(value, {});
    if (name == "resource_metadata") current->resource_metadata = std::move(value);
  }
  return dpop.wants_dpop && !offers_bearer ? dpop : bearer;
}

void challenge_hints::add(const bearer_challenge& seen, bool for_one_call) {
  if (!seen.resource_metadata.empty()) resource_metadata = seen.resource_metadata;
  wants_dpop = seen.wants_dpop;
  if (for_one_call || seen.wants_more_scope())
    further_scope = unite_scopes(further_scope, seen.scope);
  else if (!seen.scope.empty())
    scope = seen.scope;
}

std::string challenge_hints::text() const {
  if (resource_metadata.empty() && scope.empty() && further_scope.empty()) return {};
  return protocol::object_writer{}
      .string("resourceMetadata", resource_metadata)
      .string("scope", scope)
      .string("furtherScope", further_scope)
      .str();
}

challenge_hints challenge_hints::from_text(std::string text) {
  const auto object = read_object(std::move(text));
  return {text_in(object, "resourceMetadata"), text_in(object, "scope"),
          text_in(object, "furtherScope")};
}

bool is_interactive(const oauth_config& config) {
  return config.grant.empty() || config.grant == "authorization_code";
}

error error_for_challenge(const protocol::challenge& refused,
                          const protocol::oauth_parameters& parameters) {
  const auto seen = parse_challenge(refused.www_authenticate);
  const auto status = " (HTTP " + std::to_string(refused.status) + ')';
  const bool login_helps = parameters.applies && is_interactive(parameters.config);
  if (seen.wants_more_scope())
    return {login_helps ? errc::needs_auth : errc::denied,
            (login_helps ? "needs a login with " : "needs credentials with ") +
                (seen.scope.empty() ? "more access" : "the scope " + excerpt(seen.scope)) + status};
  const bool sent_none = refused.authorization.empty();
  if (refused.status == 403 && (!sent_none || seen.resource_metadata.empty()))
    return {errc::denied, "refused access" + status};
  if (!login_helps) return {errc::denied, "refused the configured credentials" + status};
  return {errc::needs_auth, (sent_none ? "needs a login" : "needs a new login") + status};
}

}  // namespace troupe::oauth
