// Offers the daemon's chats: to commands over an actor bridge, and to other programs over HTTP.

#include <fcntl.h>

#include "services/chat/daemon.hpp"
#include "services/daemon/service/daemon_client_manager.hpp"
#include "services/daemon/socket/instance_lock.hpp"

namespace troupe::daemon {

void daemon_client_manager::open_chat_socket() {
  const auto folder = daemon_folder_of(setup_.environment, geteuid());
  const auto locks = instance_lock::open(folder);
  auto listener = locks ? locks->listen(control::chat_socket_name) : locks.error();
  if (listener) {
    fcntl(listener->get(), F_SETFL, O_NONBLOCK);
    chat_socket_file_.emplace(folder.path + '/' + control::chat_socket_name);
  }
  auto served = listener ? services::serve_chat_socket(*chats_, io_, std::move(*listener), budgets_)
                         : listener.error();
  if (!served)
    return log("chats are not offered over HTTP: " + served.error().message, log_level::warning);
  chat_socket_ = std::move(*served);
}

void daemon_client_manager::close_chat_socket() {
  chat_socket_.reset();
  // The file may be the next daemon's: if the lock file was deleted, that did not wait for this
  // one.
  if (chat_socket_file_) chat_socket_file_->remove();
}

void daemon_client_manager::open_chat_bridge(client_state& from) {
  auto sockets = socket_pair();
  if (!sockets) return refuse(from, sockets.error());
  from.chat_bridge = services::export_chats(*owner_, *chats_, std::move(sockets->first));
  from.connection->write(answer().bytes(), std::move(sockets->second));
}

void daemon_client_manager::await_turns() {
  awaits_turns_ = true;
  chats_->drain().then([this](const result<void>&) {
    io_.post([this] {
      awaits_turns_ = false;
      finish_if_drained();
    });
  });
}

}  // namespace troupe::daemon
