#pragma once

// What the daemon needs of chats. Not part of the public API.

#include <memory>

#include <troupe/chat.hpp>

#include "transports/io/reactor.hpp"
#include "transports/os/unique_fd.hpp"

namespace troupe::transports {
struct client_budgets;
}  // namespace troupe::transports

namespace troupe::services {

/// Each chat runs on its own project's configuration, and shares the servers of `owner`.
chats chats_of_any_project(const host& owner, chats_options options);

/// Answers the `/chats` routes with no token, on a socket that only the user can open. Call it, and
/// drop the handle, on the thread of `io`.
result<std::shared_ptr<void>> serve_chat_socket(const chats& served, transports::reactor& io,
                                                transports::unique_fd listener,
                                                const transports::client_budgets& budgets);

}  // namespace troupe::services
