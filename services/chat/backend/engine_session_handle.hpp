#pragma once

// Opens and closes engines' sessions for the actors. That may block, so each chat does it on a
// strand of its own.

#include "services/chat/backend/backend.hpp"

namespace troupe::services {

/// Implements `chat_io::make_engine_runner`.
std::unique_ptr<actors::engine_runner> make_session_runner(chat_backend& backend, task on_stopped);

/// Implements `chat_io::list_models`, with a session that belongs to no chat.
std::shared_ptr<void> ask_for_models(chat_backend& backend, chat_options options,
                                     actors::chat_origin from, chat_backend::reply done);

}  // namespace troupe::services
