// Recordings, the engines' normalisers, the sanitizer, the routes' records and the actors' codec.

#include <set>

#include <caf/binary_deserializer.hpp>
#include <caf/binary_serializer.hpp>

#include "actors/caf/codec.hpp"
#include "protocol/chat/acp/normaliser.hpp"
#include "protocol/chat/claude/normaliser.hpp"
#include "protocol/chat/opencode/normaliser.hpp"
#include "protocol/chat/records.hpp"
#include "protocol/chat/replay.hpp"
#include "protocol/chat/turn_sanitizer.hpp"
#include "tests/fuzz/support/tools.hpp"
#include "tests/fuzz/targets.hpp"

namespace troupe::fuzz {
namespace {

using chat_messages = std::vector<chat_message>;

std::vector<char> encoded(const chat_messages& messages) {
  std::vector<char> bytes;
  caf::binary_serializer sink{nullptr, bytes};
  MUST(!actors::save(sink, messages));
  return bytes;
}

std::optional<chat_messages> decoded(const std::vector<char>& bytes) {
  caf::binary_deserializer source{nullptr, bytes};
  chat_messages messages;
  if (actors::load(source, messages)) return {};
  return messages;
}

void check_codec(std::string_view input, const chat_messages& messages) {
  auto bytes = encoded(messages);
  MUST(encoded(decoded(bytes).value()) == bytes);
  ++bytes[choice(input, bytes.size())];
  if (const auto damaged = decoded(bytes)) MUST(damaged->size() <= bytes.size());
}

/// Passes messages through a sanitizer for each turn, and holds it to what it promises.
class audited_turns {
 public:
  chat_messages published;

  /// Returns whether a turn ended.
  bool admit(chat_messages messages) {
    for (auto& message : messages) audit(sanitizer_.admit(std::move(message)));
    if (!sanitizer_.has_ended()) return false;
    MUST(std::holds_alternative<turn_result>(published.back().body) && open_.empty());
    sanitizer_ = second_ = {};
    return true;
  }

  void close() {
    audit(sanitizer_.close({errc::cancelled, "the input has ended"}, {}));
    MUST(admit({}));
  }

 private:
  void audit(const chat_messages& messages) {
    for (const auto& message : messages) {
      MUST(second_.admit(message) == chat_messages{message});
      const auto text = to_json(message);
      MUST(is_json_line(text.text()));
      MUST(parse_chat_message(text).value().body.index() == message.body.index());
      if (const auto* said = std::get_if<assistant_message>(&message.body)) note(said->content);
      if (const auto* heard = std::get_if<user_message>(&message.body)) note(heard->content);
      if (const auto* asked = std::get_if<chat_request>(&message.body))
        MUST(open_.insert("request " + asked->id).second);
      if (const auto* closed = std::get_if<request_closed>(&message.body))
        MUST(open_.erase("request " + closed->id) == 1);
      published.push_back(message);
    }
  }

  void note(const std::vector<content_block>& content) {
    MUST(!content.empty());
    for (const auto& block : content) {
      if (const auto* use = std::get_if<tool_use_block>(&block))
        MUST(open_.insert("call " + use->id).second);
      if (const auto* outcome = std::get_if<tool_result_block>(&block))
        MUST(open_.erase("call " + outcome->tool_use_id) == 1);
    }
  }

  protocol::turn_sanitizer sanitizer_, second_;
  std::set<std::string> open_;
};

void follow_claude(const std::vector<json_text>& events, audited_turns& turns) {
  protocol::claude_normaliser normaliser;
  for (const auto& event : events) turns.admit(normaliser.on(event));
  turns.admit(normaliser.give_up_waiting());
}

/// An event with `snapshot` stands for a lost stream, and holds OpenCode's answers after it.
void follow_opencode(const std::vector<json_text>& events, audited_turns& turns) {
  protocol::opencode_normaliser normaliser{"ses_1", {"files"}};
  normaliser.begin_turn({});
  for (const auto& event : events) {
    const auto kept = protocol::json_view{event}["snapshot"];
    const auto part = [&](std::string_view key) { return protocol::slice(event, kept[key]); };
    protocol::opencode_snapshot snapshot{
        part("status"), {}, part("permissions"), part("questions")};
    if (!kept.empty())
      for (std::vector<std::string> ids; !(ids = normaliser.missing_from(snapshot)).empty();)
        for (const auto& id : ids) snapshot.messages[id] = part(id);
    if (turns.admit(kept.empty() ? normaliser.on(event) : normaliser.recover(snapshot)))
      normaliser.begin_turn({});
  }
  turns.admit(normaliser.give_up_waiting());
}

/// An event is a response, the parameters of a request for permission, or else an update.
void follow_acp(const std::vector<json_text>& events, audited_turns& turns) {
  protocol::acp_normaliser normaliser{{"files"}, false};
  int requests = 0;
  for (const protocol::json_view event : events) {
    if (!event["id"].empty())
      turns.admit(normaliser.on_response(event));
    else if (!event["toolCall"].empty())
      turns.admit(normaliser.on_permission(std::to_string(++requests), event["toolCall"]));
    else
      turns.admit(normaliser.on_update(event));
  }
}

void check_records(const json_text& body) {
  if (const auto options = protocol::read_chat_options(body)) {
    const auto text = protocol::write_chat_options(*options);
    MUST(protocol::write_chat_options(
             protocol::read_chat_options(protocol::json_view{text}).value()) == text);
  }
  if (const auto prompt = protocol::read_chat_prompt(body);
      prompt && protocol::check_prompt(*prompt)) {
    MUST(protocol::title_of(*prompt).size() <= 80);
    MUST(is_json_line(to_json({"1", "", protocol::message_of(*prompt)}).text()));
  }
  if (const auto answer = protocol::read_chat_answer(body); !answer)
    MUST(is_printable(answer.error().message));
}

}  // namespace

void check_chat(std::string_view input) {
  // Line by line, since one that is wrong would fail all of them.
  protocol::recording recorded;
  for (const auto line : lines_of(input))
    if (const auto read = protocol::read_recording(line))
      recorded.events.insert(recorded.events.end(), read->events.begin(), read->events.end());
  if (recorded.events.empty()) return;
  check_records(recorded.events.front());

  const bool is_opencode = input.find("\"properties\"") != std::string_view::npos;
  if (const auto replayed = protocol::replay(recorded, {is_opencode ? "opencode" : "claude"}))
    MUST(replayed->empty() || std::holds_alternative<turn_result>(replayed->back().body));
  audited_turns turns;
  if (input.find("\"sessionUpdate\"") != std::string_view::npos)
    follow_acp(recorded.events, turns);
  else
    (is_opencode ? follow_opencode : follow_claude)(recorded.events, turns);
  turns.close();
  check_codec(input, turns.published);
}

}  // namespace troupe::fuzz
