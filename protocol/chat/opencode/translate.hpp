#pragma once

#include <string>
#include <vector>

#include <troupe/chat_message.hpp>

#include "protocol/json/view.hpp"

/// Translates OpenCode's tools, results and errors into Claude Code's.
namespace troupe::protocol::opencode {

/// The name and the input of a call. `mcp_servers` tell where `server_tool` divides.
tool_use_block translate_call(const std::string& tool, json_view input,
                              const std::vector<std::string>& mcp_servers);

/// From a tool part whose state is `completed` or `error`.
tool_result_block translate_outcome(std::string call_id, json_view part);

/// A `file` part as an image or a document block.
json_text translate_file(json_view file);

token_usage translate_tokens(json_view tokens);
std::string translate_finish(json_view reason);

/// From `{name, data}`. `provider` may be empty.
error translate_error(json_view failure, const std::string& provider);

}  // namespace troupe::protocol::opencode
