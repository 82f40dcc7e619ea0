#pragma once

// The files that Troupe writes and deletes in an account's folder. These functions block, and
// throw on failure.

#include <filesystem>

#include <troupe/chat_engine.hpp>

namespace troupe::services {

/// Replaces the file in one step, since another chat of the account may be about to read it.
void write_account_file(const std::filesystem::path& file, std::string_view text,
                        std::filesystem::perms mode);

/// Deletes whatever has a name that begins with `session`, down to `levels` below `folder`. Engines
/// name transcripts, long tool results, task lists and saved files after their session.
void delete_files_named_after(const std::filesystem::path& folder, const std::string& session,
                              int levels = 3);

/// The same for whatever has a name that `fits`.
void delete_files_if(const std::filesystem::path& folder,
                     const std::function<bool(const std::string& name)>& fits, int levels);

/// An engine finds its account through variables. The commands that it runs would inherit those and
/// miss the user's own settings, so this writes a script that restores the user's variables. The
/// script can be run or sourced.
void install_variables_script(const std::filesystem::path& script);

/// The variable that holds the script's commands. They stay out of the script itself, which all
/// chats of an account share.
inline constexpr auto script_steps_variable = "TROUPE_SHELL_SETUP";

/// Returns shell commands that turn the environment `engines` into `users`.
std::string steps_to_restore(const string_map& users, const string_map& engines);

}  // namespace troupe::services
