#pragma once

// Runs engines' sessions for the actors, each on a strand of its own.

#include <utility>

#include "services/chat/backend/backend.hpp"

namespace troupe::services {

/// `activity` is kept until nothing more runs on `calls`.
std::unique_ptr<actors::engine_runner> make_session_runner(
    chat_backend& backend, std::shared_ptr<strand> calls, std::shared_ptr<void> activity,
    chat_backend::engine_event_handler on_event);

std::shared_ptr<void> ask_for_models(chat_backend& backend, std::shared_ptr<strand> calls,
                                     std::shared_ptr<void> activity, chat_options options,
                                     actors::chat_origin from, chat_backend::reply done);

/// A setup that belongs to no chat yet, and its secrets. May block.
result<std::pair<engine_setup, std::vector<std::string>>> prepare_session(
    const chat_backend::session_plan& wanted, const chat_backend& backend);

}  // namespace troupe::services
