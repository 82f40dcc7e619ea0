#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "actors/runtime/support/codec.hpp"
#include "transports/daemon/stream.hpp"

namespace troupe::api {

/// Carries the runtime's messages between two processes of one build, over a local socket. An actor
/// that is named in a message gets a proxy on the other side, which ends when it does, and with an
/// error when the connection does. Only plain messages cross, not requests.
///
/// A frame is its length, the sender, the receiver and the message. Without a receiver it says that
/// the sender has ended, and why. A positive number is an actor of the side that writes it.
class actor_link final : public std::enable_shared_from_this<actor_link>,
                         private actors::actor_directory {
 public:
  actor_link(caf::actor_system& home, transports::reactor& io) : actor_directory(&home), io_(io) {}

  /// Before `start`, one side calls `offer` and the other gets that actor from `offered`.
  void offer(const caf::strong_actor_ptr& actor) { number_of(actor); }
  caf::strong_actor_ptr offered() { return actor_of(1); }

  /// Both are thread-safe. `close` must come before the reactor stops.
  void start(transports::unique_fd socket);
  void close();

 private:
  class proxy;

  std::int64_t number_of(const caf::strong_actor_ptr& actor) override;
  caf::strong_actor_ptr actor_of(std::int64_t number) override;
  void exec_later(caf::resumable* job) override;

  caf::strong_actor_ptr make_proxy(std::int64_t number);
  void post(std::function<void()> task);
  void pass_on(const caf::strong_actor_ptr& sender, std::int64_t receiver, caf::message content);
  void report_end(const caf::down_msg& down);
  template <class Content>
  void write(std::int64_t sender, std::int64_t receiver, Content& content);
  std::size_t read(std::string_view bytes);
  void end_proxy(const caf::strong_actor_ptr& ended, const std::string& fault);
  void tear_down();

  transports::reactor& io_;
  std::mutex mutex_;
  bool closed_ = false;

  // For the reactor's thread, once started.
  std::shared_ptr<transports::stream> socket_;
  /// Monitors this side's actors.
  caf::strong_actor_ptr observer_;
  std::map<std::int64_t, caf::strong_actor_ptr> own_;
  std::map<std::int64_t, caf::strong_actor_ptr> proxies_;
  /// Of both kinds, as this side writes them.
  std::map<caf::actor_id, std::int64_t> numbers_;
  std::int64_t last_number_ = 0;
};

}  // namespace troupe::api
