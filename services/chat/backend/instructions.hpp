#pragma once

#include <string>

#include <troupe/chat_engine.hpp>

#include "services/chat/engines/engine_table.hpp"

namespace troupe::services {

/// The project's instructions that the engine does not read itself, from the top of the repository
/// down to the project's folder. Only files inside the repository are read, because a link or an
/// import could otherwise send any of the user's files to the model. Blocks.
std::string instructions_for(const engine_setup& setup, instruction_files files);

}  // namespace troupe::services
