#pragma once

#include <memory>
#include <mutex>

#include "services/chat/client.hpp"
#include "services/gateway/http/chat_routes.hpp"

namespace troupe::services {

/// Asks for a route, and brings the answers to the reactor that serves it.
class reactor_chat_client : public std::enable_shared_from_this<reactor_chat_client> {
 public:
  reactor_chat_client(transports::reactor& io, std::shared_ptr<chat_client> client)
      : io_(io), client_(std::move(client)) {}

  /// Both on the reactor's thread. After `close`, no answer comes.
  task ask(actors::chat_command command, chat_client::handler done);
  void close();

  transports::reactor& io() const { return io_; }

 private:
  transports::reactor& io_;
  const std::shared_ptr<chat_client> client_;
  std::map<std::uint64_t, chat_client::handler> awaited_;
  std::uint64_t last_number_ = 0;
  std::mutex mutex_;
  bool is_open_ = true;
};

/// One client's server-sent events. It reads on only as fast as the client does.
class event_stream {
 public:
  event_stream(std::shared_ptr<reactor_chat_client> client, std::string chat, std::uint64_t after,
               std::shared_ptr<transports::response_writer> exchange,
               serving::authenticator::holder from);
  ~event_stream();

  /// `on_end` may destroy the stream.
  void start(task on_end);

  /// Null without tokens.
  const serving::authenticator::holder holder;

 private:
  void read_on();

  const std::shared_ptr<reactor_chat_client> client_;
  const std::string chat_;
  std::uint64_t after_;
  const std::shared_ptr<transports::response_writer> exchange_;
  transports::timer pause_;
  task withdraw_ = [] {};
  task on_end_;
  /// For the last event.
  error cause_{errc::unreachable, "Troupe is shutting down"};
};

}  // namespace troupe::services
