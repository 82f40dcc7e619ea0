#pragma once

#include <atomic>

#include "actors/caf/mailboxless_endpoint.hpp"
#include "actors/chat/interfaces.hpp"
#include "services/chat/client.hpp"

namespace troupe::services {

/// Implements `chat_client` with requests to a chat manager, which may be in another process, or to
/// a cluster's router.
class actor_chat_client final : public chat_client,
                                public std::enable_shared_from_this<actor_chat_client> {
 public:
  struct options {
    std::shared_ptr<strand> continuations;
    /// The answer to every command once the service has ended.
    error loss;
    /// Goes with each command.
    actors::chat_origin origin;
    /// Whether a command may name a node.
    bool is_in_cluster = false;
  };

  /// Until `connect` is called, every command fails with `loss`.
  explicit actor_chat_client(options chosen) : options_(std::move(chosen)) {}

  /// Must come before any other call.
  void connect(caf::actor_system& system, actors::chat_service_actor service);
  /// Refuses later commands. Those that are open still get their replies.
  void stop_sending() { has_ended_ = true; }
  /// Also fails the open commands, and waits until no thread uses the actor system.
  void close();

  task ask(actors::chat_command command, handler done) override;
  const std::shared_ptr<strand>& continuations() const override { return options_.continuations; }

 private:
  const options options_;
  actors::chat_service_actor service_;
  std::shared_ptr<actors::mailboxless_endpoint> endpoint_;
  std::atomic<bool> has_ended_{true};
};

}  // namespace troupe::services
