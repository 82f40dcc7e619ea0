#include "protocol/chat/status.hpp"

#include "protocol/chat/permission_rules.hpp"
#include "protocol/chat/records.hpp"
#include "protocol/json/array.hpp"

namespace troupe::protocol {
namespace {

std::string write_question(const chat_question& question) {
  const auto choice = [](const chat_choice& each) {
    return object_writer{}
        .string("label", each.label)
        .string("description", each.description)
        .str();
  };
  return object_writer{}
      .string("text", question.text)
      .string("header", question.header)
      .raw("choices", array_of(question.choices, choice))
      .boolean("multiple", question.multiple)
      .str();
}

std::string write_open_request(const chat_message& message) {
  const auto& request = std::get<chat_request>(message.body);
  return object_writer{}
      .string("id", request.id)
      .string("tool", request.tool_name)
      .raw("input", request.input.empty() ? "{}" : request.input.text())
      .string("reason", request.reason)
      .raw("questions", array_of(request.questions, write_question))
      .boolean("canRemember", can_be_remembered(request))
      .boolean("isSubagent", !message.parent_tool_use_id.empty())
      .str();
}

std::string write_branch(const std::vector<turn_node>& turns, std::uint64_t head) {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
  for (auto turn = head; turn != 0; turn = turns.at(turn - 1).parent) {
    if (ranges.empty() || ranges.back().first != turn + 1) ranges.emplace_back(turn, turn);
    ranges.back().first = turn;
  }
  return array_of(ranges, [](const auto& range) {
    return '[' + std::to_string(range.first) + ',' + std::to_string(range.second) + ']';
  });
}

}  // namespace

json_text write_chat_status(const chat_status& status, const std::vector<turn_node>& turns) {
  const auto queued = [](const chat_status::queued_prompt& each) {
    return object_writer{}
        .count("turn", each.turn)
        .string("title", each.title)
        .string("author", each.author)
        .str();
  };
  return object_writer{}
      .raw("chat", write_chat_info(status.info))
      .raw("queue", array_of(status.queue, queued))
      .raw("requests", array_of(status.requests, write_open_request))
      .raw("branch", write_branch(turns, status.info.head))
      .finish();
}

}  // namespace troupe::protocol
