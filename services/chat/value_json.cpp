#include "services/chat/value_json.hpp"

#include "protocol/chat/checkpoints/records.hpp"
#include "protocol/chat/records.hpp"
#include "protocol/json/array.hpp"

namespace troupe::services {

std::string write_chat_value(const actors::chat_value& value) {
  if (const auto* info = std::get_if<chat_info>(&value)) return protocol::write_chat_info(*info);
  if (const auto* all = std::get_if<std::vector<chat_info>>(&value))
    return protocol::write_chats(*all);
  if (const auto* models = std::get_if<std::vector<model_info>>(&value))
    return protocol::write_models(*models);
  if (const auto* turn = std::get_if<std::uint64_t>(&value))
    return protocol::object_writer{}.raw("turn", std::to_string(*turn)).str();
  if (const auto* rules = std::get_if<std::vector<permission_rule>>(&value))
    return protocol::write_rules(*rules);
  if (const auto* all = std::get_if<chat_checkpoints>(&value))
    return write_chat_value(protocol::write_checkpoints(*all));
  if (const auto* diff = std::get_if<chat_diff>(&value))
    return write_chat_value(protocol::write_diff(*diff));
  if (const auto* plan = std::get_if<restore_plan>(&value))
    return write_chat_value(protocol::write_restore_plan(*plan));
  if (const auto* text = std::get_if<json_text>(&value)) return std::string{text->text()};
  if (const auto* events = std::get_if<std::vector<transports::stored_event>>(&value))
    return protocol::array_of(*events, [](const transports::stored_event& event) {
      return protocol::object_writer{}
          .count("sequence", event.sequence)
          .count("turn", event.turn)
          .raw("message", event.message.text())
          .str();
    });
  return "{}";
}

}  // namespace troupe::services
