#pragma once

#include <functional>
#include <string>
#include <vector>

#include <troupe/json_text.hpp>

#include "apps/troupe/output/private_temp_folder.hpp"
#include "protocol/json/view.hpp"

namespace troupe::cli {

class command_context;

/// An MCP result as text for people.
struct rendered_result {
  std::string text;
  /// Why a block could not be saved. Such a block is in `text` as JSON, so nothing is lost.
  std::vector<std::string> problems;
};

/// A tool's result for people: text as text, `structuredContent` if there is no text, and binary
/// blocks as the paths of files that are saved in `files`. Each block ends in a line feed. Text is
/// escaped only `for_terminal`.
rendered_result render_result(const json_text& answer, bool for_terminal,
                              private_temp_folder& files);

/// The same for the results of `resources/read` and `prompts/get`.
rendered_result render_resource(const json_text& answer, bool for_terminal,
                                private_temp_folder& files);
rendered_result render_prompt(const json_text& answer, bool for_terminal,
                              private_temp_folder& files);

/// Prints `answer` as JSON if that was asked for, otherwise as `render` gives it.
void print_content(
    command_context& current, const json_text& answer,
    const std::function<rendered_result(const json_text&, bool, private_temp_folder&)>& render);

/// Prints a tool's result, and gives the exit status for it.
int print_tool_result(command_context& current, const json_text& answer);

/// JSON on several lines, escaped for a terminal. Keys keep their order and numbers their spelling.
std::string pretty_json(protocol::json_view value);

}  // namespace troupe::cli
