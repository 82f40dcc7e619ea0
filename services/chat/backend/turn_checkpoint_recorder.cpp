#include "services/chat/backend/turn_checkpoint_recorder.hpp"

#include "protocol/chat/checkpoints/records.hpp"
#include "protocol/chat/edits.hpp"
#include "protocol/chat/values.hpp"
#include "protocol/json/writer.hpp"

namespace troupe::services {
namespace {

std::optional<chat_message> checkpoint_failure(const error& cause) {
  return protocol::notice("checkpoint",
                          protocol::object_writer{}.string("error", cause.message).finish());
}

}  // namespace

result<std::optional<chat_message>> turn_checkpoint_recorder::begin(
    transports::checkpoint_store store, transports::checkpointed_chat chat, std::uint64_t turn,
    const std::stop_token& stop) {
  end();
  named_.clear();
  store_ = std::move(store);
  if (!store_.is_enabled()) return std::optional<chat_message>{};
  auto begun = store_.begin_turn(std::move(chat), turn, stop);
  if (!begun && begun.error().code == errc::cancelled) return begun.error();
  if (!begun) return checkpoint_failure(begun.error());
  running_ = std::move(*begun);
  return std::optional<chat_message>{};
}

std::set<std::string> turn_checkpoint_recorder::files_named_in(const chat_message& message) {
  std::set<std::string> files;
  if (const auto* reply = std::get_if<assistant_message>(&message.body))
    for (const auto& block : reply->content)
      if (const auto* call = std::get_if<tool_use_block>(&block))
        for (auto& edit : protocol::edits_in(call->name, call->input))
          files.insert(std::move(edit.path));
  return files;
}

std::optional<chat_message> turn_checkpoint_recorder::end() {
  if (!running_) return std::nullopt;
  const auto changed = store_.end_turn(std::exchange(running_, {}).value(), named_);
  if (!changed) return checkpoint_failure(changed.error());
  if (changed->changes.empty() && changed->skipped.empty()) return std::nullopt;
  return protocol::notice("checkpoint", protocol::write_checkpoint_notice(*changed));
}

}  // namespace troupe::services
