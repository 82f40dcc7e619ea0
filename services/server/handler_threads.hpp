#pragma once

#include <cstddef>

namespace troupe::serving {

/// For the handlers of one host, gateway or `serve_stdio`.
constexpr std::size_t max_handler_threads = 256;

/// What a handler waits for may be another handler, so they must not all wait.
constexpr std::size_t max_waiting_handlers = max_handler_threads / 2;

}  // namespace troupe::serving
