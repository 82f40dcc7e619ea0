#pragma once

// CAF generates about a hundred functions for each type that it carries. Troupe therefore gives it
// one type, `any_message`, and checks messages against interfaces with the concepts of `caf.hpp`.

#include <typeinfo>
#include <utility>

#include <caf/intrusive_ptr.hpp>
#include <caf/message.hpp>
#include <caf/message_id.hpp>
#include <caf/ref_counted.hpp>

#include "actors/caf/caf.hpp"

namespace troupe::actors {

/// Identifies a message type by its address, which is quicker to compare than a `type_info`.
struct message_type {
  const std::type_info& info;
};

template <class Message>
inline constexpr message_type message_type_of{typeid(Message)};

/// Holds one message of any type. Copies share that message, and its one receiver may move from it.
class any_message {
 public:
  any_message() = default;

  template <class Message>
  explicit any_message(Message message) : held_(new holder<Message>(std::move(message)), false) {}

  /// Null if this object is empty.
  const message_type* type() const { return held_ ? &held_->type : nullptr; }

  /// Null unless this object holds a `Message`.
  template <class Message>
  Message* find() const {
    if (type() != &message_type_of<Message>) return nullptr;
    return &static_cast<holder<Message>&>(*held_).message;
  }

 private:
  struct holder_base : caf::ref_counted {
    explicit holder_base(const message_type& held_type) : type(held_type) {}
    const message_type& type;
  };

  template <class Message>
  struct holder final : holder_base {
    explicit holder(Message&& value)
        : holder_base(message_type_of<Message>), message(std::move(value)) {}
    Message message;
  };

  caf::intrusive_ptr<holder_base> held_;
};

caf::message wrap(any_message message);

/// Returns an empty object for one of CAF's own messages, such as an error or a `down_msg`.
const any_message& unwrap(const caf::type_erased_tuple& content);
const any_message& unwrap(const caf::message& content);

/// Null unless `content` holds a `Message`.
template <class Message, class Content>
Message* find_message(const Content& content) {
  return unwrap(content).template find<Message>();
}

/// Null for a null handle, for which `caf::actor_cast` would return an invalid pointer.
template <class Handle>
caf::abstract_actor* actor_behind(const Handle& handle) {
  return handle ? caf::actor_cast<caf::abstract_actor*>(handle) : nullptr;
}

/// Puts a message into a mailbox, without checking the interface. Drops it if `receiver` is null.
void enqueue(caf::abstract_actor* receiver, caf::strong_actor_ptr sender, caf::message_id id,
             any_message message, caf::execution_unit* context = nullptr);

/// These fail for a message that is in none of the lists of `remote_messages.hpp`.
caf::error inspect(caf::serializer& sink, any_message& message);
caf::error inspect(caf::deserializer& source, any_message& message);

}  // namespace troupe::actors
