#pragma once

#include <optional>

#include <troupe/chat_message.hpp>

#include "transports/chat/checkpoints/checkpoint_store.hpp"

namespace troupe::services {

/// Takes the checkpoints before and after a chat's turns. Its members block, and each returns the
/// `checkpoint` notice for the chat if there is anything to say.
class turn_checkpoint_recorder {
 public:
  /// Fails only with `cancelled`. A turn goes on without a checkpoint if none can be taken.
  result<std::optional<chat_message>> begin(transports::checkpoint_store store,
                                            transports::checkpointed_chat chat, std::uint64_t turn,
                                            const std::stop_token& stop);

  /// The files that this message's calls write, as far as their inputs say.
  static std::set<std::string> files_named_in(const chat_message& message);
  void add_named(std::set<std::string> files) { named_.merge(files); }

  /// Does nothing unless a turn has begun.
  std::optional<chat_message> end();

 private:
  transports::checkpoint_store store_{{}};
  std::optional<transports::running_checkpoint> running_;
  std::set<std::string> named_;
};

}  // namespace troupe::services
