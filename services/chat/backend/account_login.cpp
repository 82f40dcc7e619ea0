#include "services/chat/backend/account_login.hpp"

#include <algorithm>
#include <set>

#include "config/file/read.hpp"
#include "config/secrets/credentials.hpp"
#include "protocol/tools/names.hpp"

namespace troupe::services {
namespace {

bool fits_any(const std::vector<std::string_view>& patterns, const std::string& name) {
  return std::ranges::any_of(
      patterns, [&](auto pattern) { return protocol::matches_pattern(pattern, name); });
}

struct login_rules {
  std::string_view engine;
  /// Patterns for the variables that choose whose account pays.
  std::vector<std::string_view> variables;
  /// Patterns for the variables that can choose where a login is sent.
  std::vector<std::string_view> endpoints;
  /// For an engine with too many providers to list: any variable that is named like a credential.
  bool takes_any_credential;
  /// Files in the account's folder, each with a text that shows a login in it.
  std::vector<std::pair<const char*, const char*>> login_files;

  bool chooses_account(const std::string& name) const {
    return fits_any(variables, name) ||
           (takes_any_credential && configuration::is_credential_name(name));
  }

  /// The variables of one provider work together. With many providers, the first word tells which.
  std::string provider_of(const std::string& name) const {
    return takes_any_credential ? name.substr(0, name.find('_')) : std::string{engine};
  }
};

const std::vector<login_rules>& known_login_rules() {
  static const std::vector<login_rules> all{
      {"claude",
       {"ANTHROPIC_*API_KEY",
        "ANTHROPIC_*_TOKEN*",
        "ANTHROPIC_*WORKSPACE_ID",
        "ANTHROPIC_CONFIG_DIR",
        "ANTHROPIC_CUSTOM_HEADERS",
        "ANTHROPIC_FEDERATION_RULE_ID",
        "ANTHROPIC_ORGANIZATION_ID",
        "ANTHROPIC_PROFILE",
        "ANTHROPIC_UNIX_SOCKET",
        "AWS_BEARER_TOKEN_BEDROCK",
        "CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR",
        "CLAUDE_CODE_HOST_AUTH_*",
        "CLAUDE_CODE_HOST_CREDS_FILE",
        "CLAUDE_CODE_OAUTH_*",
        "CLAUDE_CODE_USE_ANTHROPIC_*",
        "CLAUDE_CODE_USE_BEDROCK",
        "CLAUDE_CODE_USE_FOUNDRY",
        "CLAUDE_CODE_USE_GATEWAY*",
        "CLAUDE_CODE_USE_MANTLE",
        "CLAUDE_CODE_USE_VERTEX"},
       {"ANTHROPIC_*BASE_URL", "ANTHROPIC_*_HOST", "ANTHROPIC_FOUNDRY_RESOURCE",
        "AWS_ENDPOINT_URL_BEDROCK*", "*CLAUDE_*_BASE_URL", "CLAUDE_CODE_CUSTOM_OAUTH_URL",
        "CLAUDE_CODE_SKIP_*_AUTH", "CLAUDE_LOCAL_OAUTH_*", "USE_LOCAL_OAUTH", "USE_STAGING_OAUTH"},
       false,
       {{".credentials.json", "\":"},
        {".claude.json", "\"primaryApiKey\""},
        {"settings.json", "\"apiKeyHelper\""},
        {"settings.json", "\"ANTHROPIC_A"}}},
      {"opencode",
       {"AWS_PROFILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_*",
        "AZURE_*RESOURCE_NAME", "CLOUDFLARE_*_ID", "DATABRICKS_HOST", "GOOGLE_CLOUD_PROJECT",
        "GOOGLE_VERTEX_*", "GCP_PROJECT", "GCLOUD_PROJECT", "SNOWFLAKE_ACCOUNT"},
       // A configuration or a catalogue of models can give any provider another address.
       {"*_BASE_URL", "*_ENDPOINT", "AWS_ENDPOINT_URL*", "GITLAB_*_URL", "OPENCODE_CONFIG*",
        "OPENCODE_MODELS_*"},
       true,
       {{"data/opencode/auth.json", "\":"}}}};
  return all;
}

bool has_stored_login(const login_rules& engine, const std::string& account_dir) {
  return std::ranges::any_of(engine.login_files, [&](const auto& sign) {
    const auto file = configuration::read_file(account_dir + '/' + sign.first);
    return !file || file->bytes.find(sign.second) != std::string::npos;
  });
}

}  // namespace

void prefer_account_login(engine_setup& setup, const chat_options& options, const settings& rules) {
  const auto engine = std::ranges::find(known_login_rules(), options.engine, &login_rules::engine);
  if (engine == known_login_rules().end()) return;
  const bool is_default = options.account == "default";
  const auto entry = rules.accounts.find(options.account);
  const bool is_configured = entry != rules.accounts.end();
  const auto own = is_configured ? entry->second.env : string_map{};
  const auto pays = [&](const auto& variable) { return engine->chooses_account(variable.first); };
  // Any other account exists only through `troupe chat login`.
  if ((is_default || is_configured) && std::ranges::none_of(own, pays) &&
      !has_stored_login(*engine, setup.account_dir))
    return;
  std::set<std::string> chosen_providers;
  std::erase_if(setup.environment, [&](const auto& variable) {
    const auto& name = variable.first;
    if (!pays(variable) && !fits_any(engine->endpoints, name)) return false;
    // The engine's own entry chooses a provider or an endpoint for every account, and credentials
    // for the default one.
    const bool is_chosen =
        own.contains(name) || (setup.settings.env.contains(name) &&
                               (is_default || !configuration::is_credential_name(name)));
    if (is_chosen)
      chosen_providers.insert(engine->provider_of(name));
    else
      setup.withheld.insert(variable);
    return !is_chosen;
  });
  // A command must not get one side's key with the other side's endpoint either.
  std::erase_if(setup.withheld, [&](const auto& variable) {
    return chosen_providers.contains(engine->provider_of(variable.first));
  });
}

}  // namespace troupe::services
