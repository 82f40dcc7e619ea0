#pragma once

#include <mutex>

#include "services/chat/client.hpp"

namespace troupe {

namespace services {
class chat_backend;
}

class chats::impl {
 public:
  static chats make(std::shared_ptr<impl> state) { return chats{std::move(state)}; }
  static const impl& of(const chats& handle) { return *handle.impl_; }

  /// For the destructor and for the host's, whichever comes first. Both wait.
  void close();

  std::shared_ptr<services::chat_client> client;
  /// Null if the host had already ended.
  std::shared_ptr<services::manager_connection> connection;
  /// Null if the desk is another process's.
  std::shared_ptr<services::chat_backend> backend;
  std::shared_ptr<services::task> on_host_shutdown;

 private:
  std::once_flag closed_;
};

}  // namespace troupe
