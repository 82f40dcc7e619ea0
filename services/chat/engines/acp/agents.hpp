#pragma once

// The engines that Troupe drives through the Agent Client Protocol.

#include "services/chat/engines/engine_table.hpp"

namespace troupe::services {

engine_definition codex_definition();
engine_definition gemini_definition();
engine_definition copilot_definition();
engine_definition qwen_definition();

/// For any agent that the configuration names. Troupe knows nothing of its login.
engine_definition other_acp_definition();

}  // namespace troupe::services
