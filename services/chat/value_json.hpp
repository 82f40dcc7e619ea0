#pragma once

#include <string>

#include "actors/chat/commands.hpp"

namespace troupe::services {

/// An operation's reply as JSON, for the HTTP routes and the browser.
std::string write_chat_value(const actors::chat_value& value);

}  // namespace troupe::services
