#pragma once

#include <cstddef>

namespace troupe::serving {

/// So many handlers may wait for a `pending` at once. What they wait for may be another handler, so
/// each pool of handlers has at least twice as many threads.
constexpr std::size_t max_waiting_handlers = 32;

}  // namespace troupe::serving
