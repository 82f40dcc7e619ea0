#pragma once

// How interfaces are spelt. What differs between CAF versions stays in this folder.

#include <caf/error.hpp>
#include <caf/fwd.hpp>
#include <caf/replies_to.hpp>
#include <caf/typed_actor.hpp>
#include <troupe/result.hpp>

namespace troupe::actors {

/// The reply to a request. Failures travel in it as values.
template <class T>
struct answer {
  result<T> outcome = error{};
};

template <class Message>
using takes = caf::reacts_to<Message>;

template <class Message, class T>
using answers = typename caf::replies_to<Message>::template with<answer<T>>;

}  // namespace troupe::actors
