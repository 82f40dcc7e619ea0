#pragma once

#include <cstdint>

#include "actors/caf/proxy_directory.hpp"
#include "services/daemon/socket/stream.hpp"

namespace troupe::services {

/// Carries the runtime's messages between two processes of one build, over a local socket. An actor
/// that is named in a message gets a proxy on the other side, which ends when it does, and with an
/// error when the connection does. Only plain messages cross, not requests.
///
/// A frame is its length, the sender, the receiver and the message. Without a receiver it says that
/// the sender has ended, and why.
class actor_link final : public actors::proxy_directory {
 public:
  actor_link(caf::actor_system& home, transports::reactor& io)
      : proxy_directory(home, [&io](std::function<void()> task) { io.post(std::move(task)); }),
        io_(io) {}

  /// Before `start`, one side calls `offer` and the other gets that actor from `offered`.
  void offer(const caf::strong_actor_ptr& actor) { number_of(actor); }
  caf::strong_actor_ptr offered() { return actor_of(1); }

  /// Thread-safe.
  void start(transports::unique_fd socket);

 private:
  void pass_on(const caf::strong_actor_ptr& sender, std::int64_t receiver, caf::message_id id,
               caf::message content) override;
  void report_end(std::int64_t number, std::string fault) override;
  void tear_down() override;

  template <class Content>
  void write(std::int64_t sender, std::int64_t receiver, Content& content);
  std::size_t read(std::string_view bytes);

  transports::reactor& io_;
  /// For the reactor's thread.
  std::shared_ptr<transports::stream> socket_;
};

}  // namespace troupe::services
