#pragma once

#include <map>
#include <memory>

#include "services/chat/client.hpp"
#include "services/gateway/http/chat_routes.hpp"
#include "transports/threads/closable_executor.hpp"

namespace troupe::services {

/// A `chat_client` for the HTTP routes. It is used on the reactor's thread, and calls its handlers
/// there.
class reactor_chat_client : public std::enable_shared_from_this<reactor_chat_client> {
 public:
  reactor_chat_client(transports::reactor& io, std::shared_ptr<chat_client> client)
      : io_(io), client_(std::move(client)), gate_([&io](task due) { io.post(std::move(due)); }) {}

  /// `done` is not called after the command has been withdrawn, or after `close`.
  task ask(actors::chat_command command, chat_client::handler done);
  void close();

  transports::reactor& io() const { return io_; }

 private:
  transports::reactor& io_;
  const std::shared_ptr<chat_client> client_;
  transports::closable_executor gate_;
  std::map<std::uint64_t, chat_client::handler> awaited_;
  std::uint64_t last_number_ = 0;
};

/// One client's server-sent events. It reads events only as fast as that client does.
class event_stream {
 public:
  event_stream(std::shared_ptr<reactor_chat_client> client, std::string chat, std::uint64_t after,
               std::shared_ptr<transports::response_writer> exchange,
               serving::authenticator::holder from);
  ~event_stream();

  /// `on_end` may destroy the stream.
  void start(task on_end);

  /// The client's token. Null if the listener needs none.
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
  /// The error for the last event, which says why the stream ends.
  error cause_{errc::unreachable, "Troupe is shutting down"};
};

}  // namespace troupe::services
