#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "actors/chat/interfaces.hpp"
#include "services/host/async/operation.hpp"

namespace troupe::actors {
class actor_endpoint;
}

namespace troupe::services {

/// A host's line to one chat desk, which may be in another process. Thread-safe.
class manager_connection : public std::enable_shared_from_this<manager_connection> {
 public:
  /// Is called once, on any thread, and must not block.
  using handler = std::function<void(actors::chat_outcome)>;

  /// `loss` is the answer to everything once the desk has ended. `origin` goes with each order that
  /// names none.
  static std::shared_ptr<manager_connection> open(caf::actor_system& system,
                                                  actors::chat_manager_actor manager,
                                                  std::shared_ptr<strand> continuations,
                                                  actors::chat_origin origin, error loss);

  /// Gives a ticket for `withdraw`, after which `done` is not called.
  std::uint64_t ask(actors::chat_command command, handler done);
  void withdraw(std::uint64_t ticket);

  /// Fails what is open and all later orders, and waits until no thread uses the actor system.
  void close();

  bool is_closed();
  const actors::chat_manager_actor& manager() const { return manager_; }
  const std::shared_ptr<strand>& continuations() const { return continuations_; }

 private:
  void fail_all();
  handler take(std::uint64_t ticket);

  actors::chat_manager_actor manager_;
  std::shared_ptr<strand> continuations_;
  actors::chat_origin origin_;
  error loss_;
  std::shared_ptr<actors::actor_endpoint> endpoint_;

  std::mutex mutex_;
  bool is_closed_ = false;
  std::map<std::uint64_t, handler> open_;
};

/// The node that its options name, if any.
std::string node_of(const actors::chat_command& command);

/// Where orders go. Thread-safe.
class chat_client {
 public:
  using handler = manager_connection::handler;

  virtual ~chat_client() = default;

  /// Calling the result withdraws the order.
  virtual task ask(actors::chat_command command, handler done) = 0;
  virtual const std::shared_ptr<strand>& continuations() const = 0;
  /// As in `manager_connection`.
  virtual void close() = 0;

  /// `convert` turns the desk's `Answer` into a `result<T>`.
  template <class T, class Answer = T, class Convert = std::identity>
  pending<T> ask_for(actors::chat_command&& command, Convert convert = {}) {
    const auto op = std::make_shared<operation<T>>(continuations());
    auto withdraw = ask(std::move(command), [op, convert](actors::chat_outcome outcome) {
      if (!outcome) return op->complete(outcome.error());
      if constexpr (std::is_void_v<T>)
        op->complete({});
      else
        op->complete(convert(std::get<Answer>(std::move(*outcome))));
    });
    op->on_cancel = [withdraw = std::move(withdraw), raw = op.get()] {
      withdraw();
      raw->complete(error{errc::cancelled, "cancelled", delivery::may_have_run});
    };
    return pending<T>{op};
  }
};

}  // namespace troupe::services

namespace troupe {

class chat::impl {
 public:
  static chat make(std::shared_ptr<services::chat_client> client, std::string id) {
    return chat{std::make_shared<impl>(impl{std::move(client), std::move(id)})};
  }

  std::shared_ptr<services::chat_client> client;
  std::string id;
};

}  // namespace troupe
