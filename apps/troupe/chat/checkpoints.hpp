#pragma once

// Shows and restores a chat's checkpoints, for the actions and for the slash commands.

#include "apps/troupe/chat/actions.hpp"

namespace troupe::cli::chat_actions {

result<int> show_checkpoints(const action_context& context, const chat& which);

/// `turn` is empty for the whole chat.
result<int> show_diff(const action_context& context, const chat& which, const std::string& turn);

/// Shows what will change, and asks unless `is_confirmed`. A person who has seen the conflicts can
/// also agree to those.
result<int> restore_chat(const action_context& context, const chat& which, const std::string& point,
                         restore_options options, bool is_confirmed = false);

}  // namespace troupe::cli::chat_actions
