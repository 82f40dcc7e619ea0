#pragma once

// The commands that a person can type in place of a prompt.

#include <optional>

#include "apps/troupe/chat/actions.hpp"
#include "apps/troupe/editing/completion.hpp"

namespace troupe::cli {

/// What a slash command is run with.
struct slash_context {
  const chat_actions::action_context& action;
  const chats& all;
  const chat& which;
  const std::vector<std::string>& engine_commands;
};

/// Whether `run_slash_command` takes this line. Any other is a prompt.
bool is_terminal_command(std::string_view line);

result<void> run_slash_command(const slash_context& context, std::string_view line);

completion complete_slash_command(std::string_view typed,
                                  const std::vector<std::string>& engine_commands);

}  // namespace troupe::cli
