#include <set>
#include <stdexcept>
#include <utility>

#include "protocol/chat/turn_sanitizer.hpp"
#include "protocol/text/text.hpp"
#include "tests/chat_protocol/outline.hpp"

namespace troupe::test {
namespace {

void demand(bool holds, const char* rule) {
  if (!holds) throw std::logic_error{rule};
}

/// Written apart from the sanitizer, which it checks.
struct turn_rules {
  struct call {
    std::string name;
    std::string parent;
    bool answered = false;
  };

  std::map<std::string, call> calls;
  std::set<std::string> requests;
  std::map<std::string, std::string> streamed;
  bool has_init = false;
  protocol::turn_sanitizer sanitizer;

  void see(const system_message& body, const std::string&) {
    if (body.subtype == "init") demand(!std::exchange(has_init, true), "one init a turn");
  }

  void see(const stream_event& body, const std::string& parent) {
    demand(body.kind == stream_kind::other || !body.delta.empty(), "no empty delta");
    streamed[parent] += body.delta;
  }

  void see_prose(const std::string& text, const std::string& parent) {
    demand(!protocol::trim(text).empty(), "no empty text");
    const auto preview = std::exchange(streamed[parent], {});
    demand(preview.empty() || preview == text, "deltas add up to their block");
  }

  void see(const assistant_message& body, const std::string& parent) {
    demand(!body.content.empty(), "no empty message");
    for (const auto& block : body.content) {
      if (const auto* text = std::get_if<text_block>(&block)) see_prose(text->text, parent);
      if (const auto* text = std::get_if<thinking_block>(&block)) see_prose(text->text, parent);
      const auto* use = std::get_if<tool_use_block>(&block);
      if (use == nullptr) continue;
      demand(streamed[parent].empty(), "text comes before the call that follows it");
      demand(calls.emplace(use->id, call{use->name, parent}).second, "one tool use an id");
      demand(use->input.text().starts_with('{'), "an input is an object");
      demand(use->name != "Agent" || use->input.text().find("subagent_type") != std::string::npos,
             "a sub-agent has a type");
    }
  }

  void see(const user_message& body, const std::string& parent) {
    demand(!body.content.empty(), "no empty message");
    for (const auto& block : body.content) {
      const auto* outcome = std::get_if<tool_result_block>(&block);
      demand(outcome != nullptr, "prompts are not echoed");
      const auto made = calls.find(outcome->tool_use_id);
      demand(made != calls.end() && made->second.parent == parent, "a result follows its call");
      demand(!std::exchange(made->second.answered, true), "one result a call");
    }
  }

  void see(const chat_request& body, const std::string& parent) {
    const auto made = calls.find(body.tool_use_id);
    demand(made != calls.end() && made->second.parent == parent && !made->second.answered,
           "a request is about an open call of its agent");
    demand(requests.insert(body.id).second, "one request an id");
  }

  void see(const request_closed& body, const std::string&) {
    demand(requests.erase(body.id) == 1, "only an open request closes");
  }

  void see(const turn_result& body, const std::string& parent) {
    demand(parent.empty(), "a sub-agent ends no turn");
    demand(body.is_error == (body.subtype != "success"), "the subtype agrees with is_error");
    demand(body.is_error != body.errors.empty(), "an error has a reason");
    demand(requests.empty(), "every request closes");
    for (const auto& entry : calls) demand(entry.second.answered, "every call has a result");
    for (const auto& entry : streamed) demand(entry.second.empty(), "streamed text is kept");
  }
};

}  // namespace

std::string broken_rule(const chat_messages& messages) {
  std::map<std::string, turn_rules> open_turns;
  for (const auto& message : messages) try {
      auto& turn = open_turns[message.session_id];
      const auto& parent = message.parent_tool_use_id;
      demand(!message.session_id.empty(), "a message names its session");
      demand(parent.empty() || (turn.calls.contains(parent) && turn.calls[parent].name == "Agent"),
             "a parent is an Agent call of this turn");
      demand(parse_chat_message(to_json(message)).value() == message, "JSON loses nothing");
      demand(turn.sanitizer.admit(message) == chat_messages{message},
             "a sanitizer changes nothing");
      std::visit([&](const auto& body) { turn.see(body, parent); }, message.body);
      if (std::holds_alternative<turn_result>(message.body)) open_turns.erase(message.session_id);
    } catch (const std::logic_error& broken) {
      return broken.what() + (": " + std::string{to_json(message).text()});
    }
  return open_turns.empty() ? "" : "every turn ends in a result";
}

}  // namespace troupe::test
