#include "tests/chat_protocol/outline.hpp"

#include "protocol/text/text.hpp"

namespace troupe::test {
namespace {

std::string shortened(const std::string& text) {
  auto shown = text.size() > 100 ? text.substr(0, 100) + "..." : text;
  return '"' + protocol::escape_line(shown) + '"';
}

std::string line_of(const content_block& block) {
  if (const auto* text = std::get_if<text_block>(&block)) return "text " + shortened(text->text);
  if (const auto* thought = std::get_if<thinking_block>(&block))
    return "thinking " + shortened(thought->text);
  if (const auto* call = std::get_if<tool_use_block>(&block))
    return "use " + call->id + ' ' + call->name + ' ' + std::string{call->input.text()};
  if (const auto* outcome = std::get_if<tool_result_block>(&block))
    return (outcome->is_error ? "failed " : "ok ") + outcome->tool_use_id + ' ' +
           shortened(outcome->text);
  return std::string{std::get<json_text>(block).text()};
}

std::string line_of(const turn_result& result) {
  const auto& used = result.usage;
  auto line = "result " + result.subtype;
  if (result.is_error) line.append(" ").append(to_string(result.code));
  for (const auto& text : result.is_error ? result.errors : std::vector{result.text})
    line.append(" ").append(shortened(text));
  line += " stop=" + result.stop_reason + " tokens=";
  for (const auto count : {used.input, used.output, used.cache_write})
    line.append(std::to_string(count)).append("/");
  return line + std::to_string(used.cache_read) + " $" + std::to_string(result.cost_usd) + ' ' +
         std::to_string(result.duration.count()) + "ms";
}

const std::vector<content_block>* content_of(const chat_message& message) {
  if (const auto* said = std::get_if<assistant_message>(&message.body)) return &said->content;
  const auto* told = std::get_if<user_message>(&message.body);
  return told != nullptr ? &told->content : nullptr;
}

}  // namespace

std::string outline(const chat_messages& messages) {
  std::string out;
  for (const auto& message : messages) {
    const auto add = [&](const std::string& line) {
      const auto& parent = message.parent_tool_use_id;
      out.append(parent).append(parent.empty() ? "" : "> ").append(line).append("\n");
    };
    if (const auto* content = content_of(message))
      for (const auto& block : *content) add(line_of(block));
    else if (const auto* system = std::get_if<system_message>(&message.body))
      add("system " + system->subtype);
    else if (const auto* result = std::get_if<turn_result>(&message.body))
      add(line_of(*result));
    else if (const auto* asked = std::get_if<chat_request>(&message.body))
      add("ask " + asked->id + ' ' + asked->tool_name + ' ' + asked->tool_use_id +
          (asked->questions.empty() ? "" : ' ' + shortened(asked->questions.front().text)));
    else if (const auto* closed = std::get_if<request_closed>(&message.body))
      add("closed " + closed->id);
  }
  return out;
}

std::map<std::string, std::string> outline_by_agent(const chat_messages& messages) {
  std::map<std::string, std::string> agents;
  for (const auto& message : messages)
    if (const auto* content = content_of(message))
      for (const auto& block : *content)
        agents[message.parent_tool_use_id].append(line_of(block)).append("\n");
  return agents;
}

}  // namespace troupe::test
