#pragma once

#include <functional>
#include <memory>

#include "actors/chat/commands.hpp"
#include "services/host/async/operation.hpp"

namespace troupe::services {

/// Sends commands to the chat actors, and hides CAF from its callers. Thread-safe.
class chat_client {
 public:
  /// Is called exactly once, on any thread, and must not block.
  using handler = std::function<void(actors::chat_outcome)>;

  virtual ~chat_client() = default;

  /// Returns a function that withdraws the command. `done` then gets `cancelled`, unless the reply
  /// was already on its way.
  virtual task ask(actors::chat_command command, handler done) = 0;
  virtual const std::shared_ptr<strand>& continuations() const = 0;

  /// Asks on behalf of the host. `convert` turns the operation's `reply` into a `result<T>`.
  template <class T, class Operation, class Convert = std::identity>
  pending<T> ask_for(std::string chat_id, Operation what, Convert convert = {}) {
    const auto op = std::make_shared<operation<T>>(continuations());
    auto withdraw =
        ask({std::move(chat_id), std::move(what)}, [op, convert](actors::chat_outcome outcome) {
          if (!outcome) return op->complete(outcome.error());
          if constexpr (std::is_void_v<T>)
            op->complete({});
          else
            op->complete(convert(std::get<typename Operation::reply>(std::move(*outcome))));
        });
    op->on_cancel = [withdraw = std::move(withdraw), raw = op.get()] {
      withdraw();
      raw->complete(error{errc::cancelled, "cancelled", delivery::may_have_run});
    };
    return pending<T>{op};
  }
};

std::shared_ptr<chat_client> client_of(const chats& running);

}  // namespace troupe::services

namespace troupe {

/// What a public `chat` handle holds.
class chat::impl {
 public:
  /// Sends an operation whose reply describes a chat, and returns a handle to that chat.
  template <class Operation>
  static pending<chat> ask_for_chat(const std::shared_ptr<services::chat_client>& via,
                                    std::string chat_id, Operation what) {
    return via->ask_for<chat>(std::move(chat_id), std::move(what), [via](const chat_info& found) {
      return chat{std::make_shared<impl>(impl{via, found.id})};
    });
  }

  std::shared_ptr<services::chat_client> client;
  std::string id;
};

}  // namespace troupe
