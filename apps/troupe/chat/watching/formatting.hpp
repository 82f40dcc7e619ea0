#pragma once

#include <string>
#include <vector>

#include <troupe/chat_message.hpp>

#include "apps/troupe/terminal/style.hpp"

/// Formats the parts of a chat for people to read. Control characters are escaped.
namespace troupe::cli {

/// What a call is about, on one line: its command, its file, or else its whole input.
std::string subject_of(const tool_use_block& use);

/// `[x] Write the test`, for each item of a `TodoWrite`.
std::vector<std::string> todo_lines(const tool_use_block& use);

/// A call's edits as the lines of a diff, without line numbers. Empty if it edits nothing.
std::vector<std::string> edit_lines(std::string_view tool, const json_text& input);

/// A line of a diff in its colour.
std::string painted_diff_line(const std::string& line, const style& look);

/// The first line of a success or the first few of a failure, each within `columns`.
std::vector<std::string> outcome_lines(const tool_result_block& outcome, std::size_t columns);

/// Empty for what a person need not see.
std::string notice_of(const system_message& message);

/// `[image]` or `[document]`.
std::string label_of(const json_text& block);

/// `$0.0032`, `$1.50`.
std::string dollars(double cost);

/// Tokens, cost and time.
std::string closing_line(const turn_result& result, const style& look);

}  // namespace troupe::cli
