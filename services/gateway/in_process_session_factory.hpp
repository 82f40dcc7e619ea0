#pragma once

#include "services/gateway/mcp_session.hpp"
#include "transports/threads/thread_pool.hpp"

namespace troupe::serving {

/// Gives each client an instance of `server`, whose handlers run on `pool`.
std::unique_ptr<session_factory> make_local_session_factory(gateway_context& context,
                                                            const local_server& server,
                                                            transports::thread_pool& pool);

}  // namespace troupe::serving
