#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>

#include "actors/caf/codec.hpp"
#include "transports/threads/task_gate.hpp"

namespace troupe::actors {

/// One side of a connection that carries messages to another process. It numbers and monitors the
/// actors that messages name, and keeps a proxy for each of the other side's. A positive number is
/// an actor of the side that writes it.
///
/// `post` and `close` are thread-safe. The rest is for the executor.
class proxy_directory : public std::enable_shared_from_this<proxy_directory>,
                        protected actor_directory {
 public:
  /// Must come before the executor stops.
  void close();

 protected:
  /// A peer that lets more pile up is dropped. Its servers' events are left out well before that.
  static constexpr std::size_t max_backlog = std::size_t{1} << 30;
  static constexpr std::size_t max_event_backlog = std::size_t{16} << 20;

  proxy_directory(caf::actor_system& home, transports::serial_executor run)
      : actor_directory(&home), gate_(std::move(run)) {}

  /// Keeps this object alive for `task`, which is dropped after `close`.
  template <class Task>
  bool post(Task task) {
    return gate_.post([self = shared_from_this(), task = std::move(task)] { task(); });
  }

  /// A proxy has got a message.
  virtual void pass_on(const caf::strong_actor_ptr& sender, std::int64_t receiver,
                       caf::message_id id, caf::message content) = 0;
  /// An actor of this side has ended.
  virtual void report_end(std::int64_t number, std::string fault) = 0;
  virtual void on_new_proxy(std::int64_t /*number*/) {}
  /// The last task. Must call `end_all`.
  virtual void tear_down() = 0;

  std::int64_t number_of(const caf::strong_actor_ptr& actor) final;
  caf::strong_actor_ptr actor_of(std::int64_t number) final;
  bool is_running(std::int64_t own_number) const { return own_.contains(own_number); }
  void end_proxy(std::int64_t number, const std::string& fault);
  void end_all(const std::string& fault);

  /// Answers a request with an error, and does nothing for another message.
  static void bounce_request(const caf::strong_actor_ptr& asker, caf::message_id id);

 private:
  class proxy;

  void exec_later(caf::resumable* job) final;
  caf::strong_actor_ptr make_proxy(std::int64_t number);
  void on_down(const caf::down_msg& down);

  transports::task_gate gate_;
  /// Monitors this side's actors.
  caf::strong_actor_ptr observer_;
  std::unordered_map<std::int64_t, caf::strong_actor_ptr> own_;
  std::unordered_map<std::int64_t, caf::strong_actor_ptr> proxies_;
  /// Of both kinds, as this side writes them.
  std::unordered_map<caf::actor_id, std::int64_t> numbers_;
  std::int64_t last_number_ = 0;
};

}  // namespace troupe::actors
