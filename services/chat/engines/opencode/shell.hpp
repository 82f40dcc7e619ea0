#pragma once

// OpenCode finds its account through the `XDG_*` variables, and its commands would inherit them and
// miss the user's own settings, such as Git's. So its `SHELL` is a script that puts the user's
// variables back and then runs the real shell.

#include <troupe/chat_engine.hpp>

namespace troupe::services {

/// Writes the script into the account's folder. Blocks, and throws on failure.
void install_opencode_shell(const engine_setup& setup);

/// Changes OpenCode's environment, `engines`, so that its commands see the environment `users`.
void use_opencode_shell(const engine_setup& setup, const string_map& users, string_map& engines);

}  // namespace troupe::services
