#pragma once

#include <memory>

#include <troupe/local_server.hpp>

#include "transports/connection.hpp"
#include "transports/threads/thread_pool.hpp"

namespace troupe::serving {

/// A fresh instance of `server`. Its handlers run on `pool`, which must outlive the connection, and
/// each that blocks takes one of its threads. Destroying the connection cancels its requests.
std::unique_ptr<transports::connection> open_local(const local_server& server,
                                                   transports::thread_pool& pool,
                                                   transports::connection_handlers handlers,
                                                   const limits& bounds = {});

}  // namespace troupe::serving
