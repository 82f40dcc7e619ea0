#pragma once

// Runs engines' sessions for the actors, each on a lane of its own.

#include <utility>

#include "services/chat/engines/workshop.hpp"

namespace troupe::services {

/// `activity` is kept until nothing more runs on `calls`.
std::unique_ptr<actors::engine_link> make_engine_link(chat_workshop& shop,
                                                      std::shared_ptr<lane> calls,
                                                      std::shared_ptr<void> activity,
                                                      chat_workshop::news_handler on_news);

std::shared_ptr<void> ask_for_models(chat_workshop& shop, std::shared_ptr<lane> calls,
                                     std::shared_ptr<void> activity, chat_options options,
                                     actors::chat_place from, chat_workshop::reply done);

/// A setup that belongs to no chat yet, and its secrets. May block.
result<std::pair<engine_setup, std::vector<std::string>>> prepare_session(
    const chat_workshop::order& wanted, const chat_workshop& shop);

}  // namespace troupe::services
