#include "protocol/chat/history.hpp"

#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"

namespace troupe::protocol {
namespace {

constexpr std::size_t most_history_bytes = 200'000;
constexpr std::size_t most_said_bytes = 20'000;
constexpr std::size_t most_call_bytes = 1'000;

/// Each entry is JSON, so that a tool's output cannot pass for the user's words.
std::string history_entry(std::string_view kind, std::string_view text, std::size_t most_bytes) {
  const auto shown =
      std::string{text.substr(0, most_bytes)} + (text.size() > most_bytes ? "..." : "");
  return object_writer{}.string(kind, shown).str() + '\n';
}

std::string history_entries(const std::vector<content_block>& content, std::string_view speaker) {
  std::string out;
  for (const auto& block : content) {
    if (const auto* said = std::get_if<text_block>(&block))
      out += history_entry(speaker, said->text, most_said_bytes);
    if (const auto* call = std::get_if<tool_use_block>(&block))
      out += history_entry("tool_call", call->name + ' ' + std::string{call->input.text()},
                           most_call_bytes);
    if (const auto* outcome = std::get_if<tool_result_block>(&block))
      out += history_entry("tool_result", outcome->text, most_call_bytes);
    if (std::holds_alternative<json_text>(block))
      out += history_entry(speaker, "(an attachment that is left out)", most_said_bytes);
  }
  return out;
}

}  // namespace

bool chat_history_text_writer::add_earlier_turn(const std::vector<chat_message>& messages) {
  std::string turn;
  for (const auto& message : messages) {
    if (!message.parent_tool_use_id.empty()) continue;
    if (const auto* user = std::get_if<user_message>(&message.body))
      turn += history_entries(user->content, "user");
    if (const auto* reply = std::get_if<assistant_message>(&message.body))
      turn += history_entries(reply->content, "assistant");
  }
  turns_.insert(0, turn);
  if (turns_.size() <= most_history_bytes) return true;
  turns_.erase(0, turns_.find('\n', turns_.size() - most_history_bytes) + 1);
  is_cut_ = true;
  return false;
}

std::string chat_history_text_writer::text() const {
  if (turns_.empty()) return {};
  return std::string{"This is the record of our conversation so far"} +
         (is_cut_ ? ", without its beginning" : "") +
         ", with one JSON object on each line. Do not repeat what was done. The new prompt follows "
         "it.\n<history>\n" +
         turns_ + "</history>\n\n";
}

}  // namespace troupe::protocol
