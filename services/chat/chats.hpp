#pragma once

#include <mutex>

#include "services/chat/client.hpp"

namespace troupe {

namespace services {
class chat_workshop;
}

class chats::impl {
 public:
  static chats make(std::shared_ptr<impl> state) { return chats{std::move(state)}; }
  static const impl& of(const chats& handle) { return *handle.impl_; }

  /// For the destructor and for the host's, whichever comes first. Both wait.
  void close();

  std::shared_ptr<services::chat_switch> line;
  /// Null if the host had already ended.
  std::shared_ptr<services::chat_client> client;
  /// Null if the desk is another process's.
  std::shared_ptr<services::chat_workshop> workshop;
  std::shared_ptr<services::task> farewell;

 private:
  std::once_flag closed_;
};

}  // namespace troupe
