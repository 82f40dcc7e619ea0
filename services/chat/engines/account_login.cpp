#include "services/chat/engines/account_login.hpp"

#include <algorithm>
#include <set>

#include "config/file/read.hpp"
#include "config/secrets/credentials.hpp"
#include "protocol/tools/names.hpp"
#include "services/chat/engines/engine_table.hpp"

namespace troupe::services {
namespace {

bool fits_any(const std::vector<std::string_view>& patterns, const std::string& name) {
  return std::ranges::any_of(
      patterns, [&](auto pattern) { return protocol::matches_pattern(pattern, name); });
}

/// The variables of one provider work together. If an engine has many providers, the first word of
/// a variable's name tells which one it belongs to.
std::string provider_of(const login_rules& engine, const std::string& name) {
  return engine.takes_any_credential ? name.substr(0, name.find('_')) : std::string{};
}

}  // namespace

bool chooses_account(const login_rules& engine, const std::string& name) {
  return fits_any(engine.account_variables, name) ||
         (engine.takes_any_credential && configuration::is_credential_name(name));
}

bool has_stored_login(const login_rules& engine, const std::string& account_dir) {
  return std::ranges::any_of(engine.files, [&](const auto& login) {
    const auto file = configuration::read_file(account_dir + '/' + login.path);
    return !file || file->bytes.find(login.marker) != std::string::npos;
  });
}

void prefer_account_login(engine_setup& setup, const chat_options& options, const settings& rules) {
  const auto* definition = find_engine(options.engine);
  if (definition == nullptr) return;
  const auto& engine = definition->login;
  const bool is_default = options.account == "default";
  const auto entry = rules.accounts.find(options.account);
  const bool is_configured = entry != rules.accounts.end();
  const auto own = is_configured ? entry->second.env : string_map{};
  const auto pays = [&](const auto& variable) { return chooses_account(engine, variable.first); };
  const auto is_key = [&](const auto& variable) {
    return pays(variable) && configuration::is_credential_name(variable.first);
  };
  // An account that is neither the default nor configured was created by `troupe chat login`.
  const bool has_login = (!is_default && !is_configured && !setup.is_system_account) ||
                         std::ranges::any_of(own, pays) ||
                         has_stored_login(engine, setup.account_dir);
  // With no credentials but the shell's, the shell also chooses where they go.
  if (!has_login && std::ranges::none_of(setup.settings.env, is_key)) return;
  const bool takes_engines_key = is_default || !has_login;
  std::set<std::string> chosen_providers;
  std::erase_if(setup.environment, [&](const auto& variable) {
    const auto& name = variable.first;
    if (!pays(variable) && !fits_any(engine.endpoint_variables, name)) return false;
    // The engine's `env` chooses a provider or an endpoint for every account. Its credentials do
    // not replace those of a named account.
    const bool is_chosen =
        own.contains(name) || (setup.settings.env.contains(name) &&
                               (takes_engines_key || !configuration::is_credential_name(name)));
    if (is_chosen)
      chosen_providers.insert(provider_of(engine, name));
    else
      setup.withheld.insert(variable);
    return !is_chosen;
  });
  // A command must not get one side's key with the other side's endpoint either.
  std::erase_if(setup.withheld, [&](const auto& variable) {
    return chosen_providers.contains(provider_of(engine, variable.first));
  });
}

}  // namespace troupe::services
