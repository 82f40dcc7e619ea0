#pragma once

// How an actor's interface is written: `caf::typed_actor<takes<A>, answers<B, T>>`. Everything that
// differs between CAF versions stays in this folder.

#include <type_traits>

#include <caf/error.hpp>
#include <caf/fwd.hpp>
#include <caf/replies_to.hpp>
#include <caf/typed_actor.hpp>
#include <troupe/result.hpp>

namespace troupe::actors {

/// The reply to a request. A failure travels in it as a value.
template <class T>
struct answer {
  result<T> outcome = error{};
};

/// Stands in a signature for an `any_message` that holds a `Message`. No value has this type, so
/// sending a bare message with CAF's own functions does not compile.
template <class Message>
struct wrapped;

/// The signature of a message that gets no reply.
template <class Message>
using takes = caf::reacts_to<wrapped<Message>>;

/// The signature of a request that is answered with a `result<T>`.
template <class Message, class T>
using answers =
    caf::typed_mpi<caf::detail::type_list<wrapped<Message>>, caf::output_tuple<wrapped<answer<T>>>>;

namespace detail {

template <class Handle, class Signature>
inline constexpr bool has_signature = false;
template <class... Signatures, class Signature>
inline constexpr bool has_signature<caf::typed_actor<Signatures...>, Signature> =
    (std::is_same_v<Signatures, Signature> || ...);

}  // namespace detail

template <class Handle, class Message>
concept takes_message = detail::has_signature<Handle, takes<Message>>;

template <class Handle, class Message, class T>
concept answers_with = detail::has_signature<Handle, answers<Message, T>>;

}  // namespace troupe::actors
