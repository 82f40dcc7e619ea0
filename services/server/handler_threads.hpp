#pragma once

#include <cstddef>

namespace troupe::serving {

/// The most threads for the handlers of one host, gateway or `serve_stdio`.
constexpr std::size_t max_handler_threads = 256;

/// A handler may be waiting for another handler, so only half of the threads may wait.
constexpr std::size_t max_waiting_handlers = max_handler_threads / 2;

}  // namespace troupe::serving
