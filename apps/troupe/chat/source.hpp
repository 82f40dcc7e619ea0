#pragma once

#include <troupe/chat.hpp>

namespace troupe::cli {

class session;

/// The daemon's chats if the session has joined one, and otherwise this process's own. With
/// `need_daemon`, starts one if none runs. Requires `session::open`.
result<chats> open_chats(session& current, bool need_daemon);

}  // namespace troupe::cli
