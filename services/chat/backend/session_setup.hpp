#pragma once

// Turns a chat's options and the configuration into what an engine is started with. Every function
// here may block.

#include <set>
#include <string>
#include <vector>

#include <troupe/chat_engine.hpp>
#include <troupe/config.hpp>

#include "actors/runtime/io_services.hpp"

namespace troupe::services {

struct engine_definition;

/// What a session will be opened with.
struct session_plan {
  config configuration;
  /// With the defaults filled in.
  chat_options options;
  /// Null unless the host has an engine of that name, which then replaces a built-in one.
  std::shared_ptr<chat_engine> host_engine;

  /// Null for a host's own engine whose name is not built in.
  const engine_definition* definition() const;
};

/// An `engine_setup` that belongs to no chat yet, and the secrets in its environment.
struct resolved_setup {
  engine_setup setup;
  std::vector<std::string> secrets;
};

/// Fills in the engine and the account. `engines` names the host's own. Fails with `usage` on an
/// unknown engine, and on an account that is for another engine.
result<chat_options> with_defaults(chat_options options, const settings& rules,
                                   std::set<std::string> engines);

/// Returns the folder that holds `ENGINE/ACCOUNT` for each account.
result<std::string> accounts_folder(const config& configuration, const actors::io_services& io);

/// Whether the chat uses the user's own login. An account that was created under the name `system`
/// stays an account like any other.
bool is_system_account(const session_plan& plan, const actors::io_services& io);

/// Whether the engine may obey its own settings in the project: if the folder is trusted, or
/// `projectSettings` is on.
bool obeys_project(const session_plan& plan, const actors::io_services& io);

/// Fails with `untrusted` if the engine, run in `folder`, would load code from there or above it,
/// unless the project's folder is trusted or `projectSettings` is on.
result<void> check_trust(const session_plan& plan, const std::string& folder,
                         const actors::io_services& io);

/// Fails with `usage` unless the account is `default`, is configured or has a folder.
result<void> check_account(const session_plan& plan, const actors::io_services& io);

/// Creates the account's folder, and resolves the variables and `!command`s of the engine's `env`.
result<resolved_setup> resolve_setup(const session_plan& plan, const actors::io_services& io);

/// Returns the command with which the user logs the account in.
result<login_command> login_command_for(const session_plan& plan, const actors::io_services& io);

}  // namespace troupe::services
