#pragma once

// An MCP server's elicitation as a request of a chat. A form has one question for each field. One
// without fields, and a URL to visit, are plain requests for permission.

#include <string>

#include <troupe/chat.hpp>

#include "protocol/json/view.hpp"

namespace troupe::protocol {

/// `params` are those of `elicitation/create`. The request's input has them, and `server`.
chat_request request_for_elicitation(std::string id, const std::string& server, json_view params);

/// The questions for such a request's input.
std::vector<chat_question> elicitation_questions(json_view input);

/// The result for the server. Fails with `usage` on an answer that does not fit its field.
result<json_text> elicitation_result(const chat_request& request, const chat_answer& answer);

}  // namespace troupe::protocol
