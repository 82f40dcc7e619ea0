#pragma once

// The built-in engines. To add one, give it a folder here with a driver and an `engine_definition`,
// and list that definition in `engine_table.cpp`.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/chat_engine.hpp>

namespace troupe::services {

class engine_driver;
struct engine_context;

/// How an engine finds its credentials, and how to tell that an account has a login.
struct login_rules {
  /// A file in the account's folder, and a text that is in it once the account is logged in.
  struct login_file {
    std::string path;
    std::string marker;
  };

  /// The arguments with which the engine's program logs in.
  std::vector<std::string> arguments;
  /// Patterns for the variables that choose whose account pays.
  std::vector<std::string_view> account_variables;
  /// Patterns for the variables that can choose where credentials are sent.
  std::vector<std::string_view> endpoint_variables;
  /// For an engine with too many providers to list. Any variable that is named like a credential
  /// then counts as one of `account_variables`.
  bool takes_any_credential = false;
  std::vector<login_file> files;
};

/// Which of a project's instruction files Troupe passes on. An engine gets the other kind only if
/// there is none of its own. With the project's settings, it reads its own kind itself.
enum class instruction_files : std::uint8_t {
  none,          ///< The engine always reads them itself.
  claude_first,  ///< Its own kind is `CLAUDE.md`.
  agents_first,  ///< Its own kind is `AGENTS.md`.
  all,           ///< As `agents_first`, for an engine that never reads any.
};

/// All that the rest of Troupe knows about one built-in engine. Only `make_driver` and
/// `folder_variables` must not block.
struct engine_definition {
  /// The name in `--engine` and in the configuration.
  std::string name;
  /// The product's name, for messages.
  std::string title;
  std::string npm_package;
  /// Default: the name.
  std::string command;
  login_rules login;
  instruction_files instructions = instruction_files::none;
  /// Whether it can copy a conversation up to a given message.
  bool can_fork = true;

  /// The files in or above `folder` from which the engine would load code, even though it is told
  /// to ignore the project's settings. Null for an engine that never does so.
  std::vector<std::string> (*project_code)(const std::string& folder,
                                           const string_map& environment) = nullptr;
  /// The variables that make the engine keep its files in the account's folder.
  string_map (*folder_variables)(const engine_setup& setup) = nullptr;
  /// Writes the files that a session needs into the account's folder. Throws on failure. May be
  /// null.
  void (*prepare_account)(const engine_setup& setup) = nullptr;
  std::shared_ptr<engine_driver> (*make_driver)(engine_context context, engine_setup setup,
                                                std::shared_ptr<engine_output> output) = nullptr;
  /// Deletes the engine's copy of a conversation that no process has open. Returns false if it must
  /// be called again later to clear the last traces. Throws on failure.
  bool (*delete_session)(const std::string& account_dir, const std::string& session) = nullptr;
};

/// The first one is the default.
const std::vector<engine_definition>& built_in_engines();

/// Returns null for a name that is not built in, such as that of a host's own engine.
const engine_definition* find_engine(std::string_view name);

/// The same, but also finds an engine that `rules` define with a `protocol`.
const engine_definition* find_engine(const std::string& name, const settings& rules);

/// The engine's `folder_variables`, of which the system account has none.
string_map folder_variables(const engine_definition& engine, const engine_setup& setup);

/// Whether `engine` is built in, and `name` has the form of one of its sessions' names.
bool is_engine_session(std::string_view engine, std::string_view name);

/// Calls that engine's `delete_session`, and turns an exception into an error.
result<bool> delete_engine_session(const std::string& engine, const std::string& account_dir,
                                   const std::string& session);

}  // namespace troupe::services
