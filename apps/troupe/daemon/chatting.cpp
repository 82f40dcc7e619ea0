// The daemon's chats: for commands over a link, and for anybody else over HTTP.

#include <fcntl.h>

#include "api/chat/daemon.hpp"
#include "apps/troupe/daemon/service.hpp"
#include "transports/daemon/seat.hpp"

namespace troupe::daemon {

void service::open_chat_socket() {
  const auto folder = transports::daemon_folder_of(setup_.environment, geteuid());
  const auto seat = transports::daemon_seat::open(folder);
  auto listener = seat ? seat->listen(transports::control::chat_socket_name) : seat.error();
  if (listener) fcntl(listener->get(), F_SETFL, O_NONBLOCK);
  auto served =
      listener ? api::serve_chat_socket(*chats_, io_, std::move(*listener)) : listener.error();
  if (!served)
    return log("chats are not offered over HTTP: " + served.error().message, log_level::warning);
  chat_socket_ = std::move(*served);
}

void service::close_chat_socket() {
  if (!std::exchange(chat_socket_, nullptr)) return;
  const auto folder = transports::daemon_folder_of(setup_.environment, geteuid());
  // No other daemon can have begun, as this one still holds the seat.
  unlink((folder.path + '/' + transports::control::chat_socket_name).c_str());
}

void service::link_chats(client& from) {
  auto sockets = socket_pair();
  if (!sockets) return refuse(from, sockets.error());
  from.chat_link = api::lend_chats(*owner_, *chats_, std::move(sockets->first));
  from.line->write(answer().bytes(), std::move(sockets->second));
}

/// A turn that runs in another process is refused, and so not waited for.
void service::await_turns() {
  const auto count_down = [this] {
    io_.post([this] {
      --awaited_turns_;
      finish_if_drained();
    });
  };
  const auto await = [this, count_down](const chat_info& info) {
    ++awaited_turns_;
    chats_->open(info.id).then([count_down, turn = info.turns + info.queued](const auto& found) {
      found ? found->wait(turn).then([count_down](const auto&) { count_down(); }) : count_down();
    });
  };
  ++awaited_turns_;
  chats_->list().then([this, await, count_down](const result<std::vector<chat_info>>& all) {
    io_.post([this, await, all] {
      if (!all || finished_) return;
      for (const auto& info : *all)
        if (info.state != chat_state::idle) await(info);
    });
    count_down();
  });
}

}  // namespace troupe::daemon
