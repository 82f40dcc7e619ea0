#pragma once

// From a chat's options and the configuration to what an engine is started with. All may block.

#include <string>
#include <vector>

#include <troupe/chat_engine.hpp>
#include <troupe/config.hpp>

#include "actors/runtime/io_services.hpp"

namespace troupe::services {

/// Fails with `usage` on an engine that is not among `engines`, or an account that is another's.
result<chat_options> with_defaults(chat_options options, const settings& rules,
                                   const std::vector<std::string>& engines);

/// Holds `ENGINE/ACCOUNT` for each account.
result<std::string> accounts_folder(const config& configuration, const actors::io_services& io);

/// Fails with `untrusted` if the engine, run in `folder`, would load code from there or above it,
/// unless the project's folder is trusted or `projectSettings` is on.
result<void> check_trust(const std::string& engine, const std::string& folder,
                         const config& configuration, const actors::io_services& io);

/// Fails with `usage` unless the account is `default`, is configured or has a folder.
result<void> check_account(const chat_options& options, const config& configuration,
                           const actors::io_services& io);

/// Creates the account's folder, and fills in all but the chat's own fields and the environment.
result<engine_setup> account_setup(const chat_options& options, const config& configuration,
                                   const actors::io_services& io);

/// Resolves the variables and `!command`s of `setup`, and gives the secrets among them.
result<std::vector<std::string>> resolve_environment(engine_setup& setup,
                                                     const chat_options& options,
                                                     const config& configuration,
                                                     const actors::io_services& io);

/// Empty if the project has none, or the engine reads them itself.
std::string instructions_for(const engine_setup& setup, const std::string& engine);

}  // namespace troupe::services
