#pragma once

// Chats and prompts as JSON, for the store, the HTTP routes and `--json`.

#include <string>
#include <string_view>

#include <troupe/chat.hpp>

#include "protocol/json/view.hpp"

namespace troupe::protocol {

std::string write_chat_options(const chat_options& options);
std::string write_chat_info(const chat_info& info);
/// `{"chats": [...]}` and `{"models": [...]}`
std::string write_chats(const std::vector<chat_info>& all);
std::string write_models(const std::vector<model_info>& all);
std::string write_rule(const permission_rule& rule);
std::string write_rules(const std::vector<permission_rule>& all);
std::string_view name_of(chat_state state);
/// `ask`, `accept-edits` or `plan`, and the reverse.
std::string_view name_of(chat_mode mode);
result<chat_mode> read_chat_mode(std::string_view name);

/// Each takes an object, and fails with `usage` on a field that is unknown or of the wrong type.
result<chat_options> read_chat_options(json_view object);
result<chat_prompt> read_chat_prompt(json_view object);
result<chat_answer> read_chat_answer(json_view object);
result<chat_changes> read_chat_changes(json_view object);
result<restore_options> read_restore_options(json_view object);

/// Whether `id` is a UUID in lower case.
bool is_chat_id(std::string_view id);

/// Fails with `usage` on a value that is too long, or is not one word or line.
result<void> check_changes(const chat_changes& changes);
chat_info with_changes(chat_info chat, const chat_changes& changes);

/// Fails with `usage` or `limit` if no engine could take the prompt.
result<void> check_prompt(const chat_prompt& prompt);

/// Returns the prompt as a message, with its attachments as Anthropic's image and document blocks.
user_message message_of(const chat_prompt& prompt);

/// Returns the beginning of the prompt's first line.
std::string title_of(const chat_prompt& prompt);

}  // namespace troupe::protocol
