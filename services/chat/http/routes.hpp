#pragma once

#include <memory>

#include "services/chat/client.hpp"
#include "services/gateway/http/chat_routes.hpp"

namespace troupe::services {

/// With `any_project`, a request names its project in the query. Otherwise the chats of projects
/// other than the host's look like none.
std::unique_ptr<serving::chat_routes> make_chat_routes(transports::reactor& io,
                                                       std::shared_ptr<chat_client> client,
                                                       bool any_project);

}  // namespace troupe::services
