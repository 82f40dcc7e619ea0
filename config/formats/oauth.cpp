#include <array>
#include <utility>

#include "config/formats/formats.hpp"
#include "config/values/oauth_fields.hpp"

namespace troupe::configuration {

// Other hosts' spelling of `redirectUri`, which wins if both are given.
void read_callback_port(const field& source, oauth_config& target) {
  std::size_t port = 0;
  source.read(port);
  if (port < 1 || port > UINT16_MAX) return source.fail("must be a port, from 1 to 65535");
  if (target.redirect_uri.empty())
    target.redirect_uri = "http://localhost:" + std::to_string(port) + "/callback";
}

void read_scopes(const field& source, oauth_config& target) {
  if (!source.value().is_array()) return source.read(target.scope);
  std::vector<std::string> scopes;
  source.read(scopes);
  target.scope.clear();
  for (const auto& scope : scopes) target.scope.append(target.scope.empty() ? "" : " ") += scope;
}

namespace {

template <std::size_t... Index>
constexpr auto oauth_rules_for(std::index_sequence<Index...> /*rows*/) {
  return std::to_array<field_rule<oauth_config>>(
      {{oauth_values[Index].key, into<oauth_values[Index].member>}...,
       {"callbackPort", read_callback_port},
       {"sendResource", into<&oauth_config::send_resource>},
       {"authorizationParams", into<&oauth_config::authorization_params>}});
}

constexpr auto oauth_rules = oauth_rules_for(std::make_index_sequence<std::size(oauth_values)>{});

constexpr field_rule<oauth_config> claude_code_oauth_rules[] = {
    {"clientId", into<&oauth_config::client_id>},
    {"callbackPort", read_callback_port},
    {"scopes", read_scopes},
    {"authServerMetadataUrl", into<&oauth_config::issuer_metadata_url>},
};

constexpr field_rule<oauth_config> snake_case_oauth_rules[] = {
    {"client_id", into<&oauth_config::client_id>},
    {"client_secret", into<&oauth_config::client_secret>},
    {"scope", read_scopes},
    {"callback_port", read_callback_port},
    {"redirect_uri", into<&oauth_config::redirect_uri>},
    {"auth_server_metadata_url", into<&oauth_config::issuer_metadata_url>},
};

}  // namespace

void read_snake_case_oauth(const field& source, entry_draft& entry) {
  read_members<oauth_config>(source, snake_case_oauth_rules, entry.oauth);
}

field_table<oauth_config> oauth_fields() {
  return oauth_rules;
}

void read_oauth(const field& source, entry_draft& entry) {
  read_members(source, oauth_fields(), entry.oauth);
}

void read_claude_code_oauth(const field& source, entry_draft& entry) {
  read_members<oauth_config>(source, claude_code_oauth_rules, entry.oauth);
}

}  // namespace troupe::configuration
