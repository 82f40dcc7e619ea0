#pragma once

#include <troupe/chat.hpp>

namespace troupe::cli {

class command_context;

/// The daemon's chats if this command has joined one, and otherwise this process's own. With
/// `need_daemon`, starts one if none runs. Requires `command_context::open`.
result<chats> open_chats(command_context& current, bool need_daemon);

}  // namespace troupe::cli
