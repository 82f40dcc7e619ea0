#pragma once

#include <string>
#include <vector>

#include <troupe/chat_message.hpp>

#include "protocol/json/view.hpp"

/// Pieces of the Claude Agent SDK's JSON.
namespace troupe::protocol {

/// As `parse_chat_message`, but a result with a mistyped field is taken, with its cost unknown.
result<chat_message> read_message(json_view text);

/// Whether `key` belongs to every message, rather than to a system message's `fields`.
bool is_envelope_field(json_view key);

std::string write_block(const content_block& block);
/// An array of Anthropic content blocks.
std::string write_content(const std::vector<content_block>& content);
/// Also takes a string, as one text block.
std::vector<content_block> read_content(json_view content);

std::string write_usage(const token_usage& usage);
token_usage read_usage(json_view usage);

/// From the input of `AskUserQuestion`.
std::vector<chat_question> read_questions(json_view input);

/// A cost as a JSON number.
std::string write_cost(double dollars);

}  // namespace troupe::protocol
