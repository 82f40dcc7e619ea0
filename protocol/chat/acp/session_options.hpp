#pragma once

#include <string>
#include <vector>

#include <troupe/chat.hpp>

#include "protocol/json/view.hpp"

namespace troupe::protocol {

/// A request that sets one option of an ACP session. Its parameters lack the `sessionId`.
struct acp_setting {
  std::string method;
  std::vector<std::pair<std::string, std::string>> params;
};

/// Each takes the result that opened the session.
std::vector<model_info> acp_models(json_view session);

/// The requests that set the model, the effort and the mode. Unless the mode is `plan`, the agent
/// gets its mode that asks for everything, since its own default may not. Fails with `usage`, and a
/// message that follows the agent's name, if it lacks one of the options.
result<std::vector<acp_setting>> acp_settings(json_view session, const std::string& model,
                                              const std::string& effort, chat_mode mode);

}  // namespace troupe::protocol
