#include "protocol/chat/claude/normaliser.hpp"

#include <charconv>
#include <type_traits>
#include <utility>

#include "protocol/chat/message_json.hpp"
#include "protocol/chat/values.hpp"
#include "protocol/json/writer.hpp"

namespace troupe::protocol {
namespace {

json_text with_subagent_type(const json_text& input) {
  if (!json_view{input}["subagent_type"].empty()) return input;
  object_writer out;
  for (const auto& [key, value] : json_view{input}.members()) out.raw(string_of(key), value.text());
  return out.string("subagent_type", default_subagent_type).finish();
}

/// From `2026-12-25T05:58:33.543Z`; zero if it is anything else.
std::chrono::milliseconds time_since_1970(json_view stamp) {
  const auto text = string_of(stamp);
  if (text.size() != 24) return {};
  const auto number = [&](std::size_t at, std::size_t length) {
    int value = 0;
    std::from_chars(text.data() + at, text.data() + at + length, value);
    return value;
  };
  using namespace std::chrono;
  return sys_days{year{number(0, 4)} / number(5, 2) / number(8, 2)}.time_since_epoch() +
         hours{number(11, 2)} + minutes{number(14, 2)} + seconds{number(17, 2)} +
         std::chrono::milliseconds{number(20, 3)};
}

/// Three kinds of event are not messages, and become notices with their type as the subtype.
result<chat_message> read_event(json_view event) {
  const auto type = string_of(event["type"]);
  if (type != "rate_limit_event" && type != "tool_progress" && type != "auth_status")
    return read_message(event);
  object_writer fields;
  for (const auto& [key, value] : event.members())
    if (!is_envelope_field(key)) fields.raw(string_of(key), value.text());
  auto message = notice(type, fields.finish());
  message.parent_tool_use_id = string_of(event["parent_tool_use_id"]);
  return message;
}

/// Late events of a turn that has ended must not look like the beginning of the next.
bool can_begin_turn(const chat_message& message, json_view event) {
  if (!message.parent_tool_use_id.empty()) return false;
  if (const auto* system = std::get_if<system_message>(&message.body))
    return system->subtype == "init" || event["state"].is("running");
  if (const auto* stream = std::get_if<stream_event>(&message.body))
    return stream->kind != stream_kind::other || event["event"]["type"].is("message_start");
  return !std::holds_alternative<user_message>(message.body) &&
         !std::holds_alternative<request_closed>(message.body);
}

}  // namespace

std::vector<chat_message> claude_normaliser::on(const json_text& event) {
  auto parsed = read_event(event);
  if (!parsed) return {};
  auto& message = *parsed;
  if (message.parent_tool_use_id.empty() && !message.session_id.empty())
    session_id_ = message.session_id;
  message.session_id = session_id_;
  if (!turn_.begun && json_view{event}["type"].is("auth_status")) return {std::move(message)};
  if (!turn_.begun && !can_begin_turn(message, event)) return {};
  turn_.begun = true;

  const bool kept = std::visit(
      [&]<class Body>(Body& body) {
        if constexpr (std::is_same_v<Body, stream_event> || std::is_same_v<Body, request_closed>)
          return true;
        else
          return this->adjust(body, message, event);
      },
      message.body);
  if (turn_.is_over) return give_up_waiting();
  if (!kept) return {};
  return {std::move(message)};
}

std::vector<chat_message> claude_normaliser::give_up_waiting() {
  if (!turn_.held) return {};
  auto result = std::move(*turn_.held);
  // The sub-agents that were still at work have not told what they cost.
  if (!turn_.is_over && !turn_.in_background.empty())
    std::get<turn_result>(result.body).cost_known = false;
  turn_ = {};
  return {std::move(result)};
}

bool claude_normaliser::adjust(system_message& body, chat_message&, json_view event) {
  const auto& subtype = body.subtype;
  if (subtype == "init") return !std::exchange(turn_.has_emitted_init, true);
  if (subtype == "compact_boundary") turn_.has_compacted = true;
  if (subtype == "session_state_changed") {
    turn_.reports_state = true;
    turn_.is_over = turn_.held && event["state"].is("idle");
    return false;
  }
  if (subtype == "task_started") {
    const auto task = string_of(event["task_id"]);
    turn_.agents[task] = string_of(event["tool_use_id"]);
    // A command in the background, such as a web server, need never end.
    if (event["is_backgrounded"].is_true() && event["task_type"].is("local_agent"))
      turn_.in_background.insert(task);
  } else if (subtype == "task_notification") {
    turn_.in_background.erase(string_of(event["task_id"]));
  }
  return subtype != "thinking_tokens" && subtype != "background_tasks_changed" &&
         !(subtype == "status" && event["status"].is("requesting"));
}

bool claude_normaliser::adjust(assistant_message& body, chat_message& message, json_view event) {
  // A compaction writes the messages that it has kept again.
  if (turn_.has_compacted && !event["local_command_source"].empty()) return false;
  if (message.parent_tool_use_id.empty()) turn_.needs_login = body.error == "authentication_failed";
  for (auto& block : body.content) {
    auto* call = std::get_if<tool_use_block>(&block);
    if (call == nullptr) continue;
    turn_.parents[call->id] = message.parent_tool_use_id;
    if (call->name == "Task") call->name = "Agent";
    if (call->name == "Agent") call->input = with_subagent_type(call->input);
  }
  return true;
}

bool claude_normaliser::adjust(user_message& body, chat_message&, json_view event) {
  // Any other block is Claude Code's own text in the user's name, and must not look like a prompt.
  std::erase_if(body.content, [](const content_block& block) {
    return !std::holds_alternative<tool_result_block>(block);
  });
  const auto details = event["tool_use_result"];
  if (body.content.size() == 1 && !details["agentId"].empty() && details["content"].is_array()) {
    // The sub-agent's report, without the instructions that are wrapped around it.
    std::string report;
    for (const auto& block : read_content(details["content"]))
      if (const auto* text = std::get_if<text_block>(&block))
        report.append(report.empty() ? "" : "\n").append(text->text);
    if (!report.empty()) std::get<tool_result_block>(body.content.front()).text = report;
  }
  return !body.content.empty();
}

bool claude_normaliser::adjust(turn_result& body, chat_message& message, json_view event) {
  if (!message.parent_tool_use_id.empty()) return false;
  const double total_cost = body.cost_usd;
  take_own_figures(body, event);
  // This is a running total too, but its value at a resume is unknown.
  const auto api_total = body.api_duration;
  if (!api_total_ && total_cost > body.cost_usd + 1e-9) api_total_ = api_total;
  body.api_duration -= std::min(api_total, api_total_.value_or(std::chrono::milliseconds{0}));
  api_total_ = api_total;
  if (string_of(event["terminal_reason"]).starts_with("aborted")) {
    mark_failed(body, {errc::cancelled, "Aborted"});
  } else if (body.is_error) {
    if (body.subtype == "success") body.subtype = "error_during_execution";
    if (body.errors.empty()) body.errors = {body.text.empty() ? body.subtype : body.text};
    if (turn_.needs_login || event["api_error_status"].integer() == 401)
      body.code = errc::needs_auth;
  }
  const auto written = time_since_1970(event["written_at"]);
  if (turn_.held) {
    const auto& earlier = std::get<turn_result>(turn_.held->body);
    add_usage(body.usage, earlier.usage);
    body.cost_usd += earlier.cost_usd;
    body.cost_known = body.cost_known && earlier.cost_known;
    // Neither result counts the time between them, in which the sub-agents worked.
    if (turn_.held_at.count() > 0) body.duration = std::max(body.duration, written - turn_.held_at);
    body.duration += earlier.duration;
    body.api_duration += earlier.api_duration;
    body.steps += earlier.steps;
  }
  turn_.is_over = body.is_error || (!turn_.reports_state && turn_.in_background.empty());
  turn_.held = message;
  turn_.held_at = written;
  return false;
}

bool claude_normaliser::adjust(chat_request& body, chat_message& message, json_view event) {
  const auto request = event["request"];
  if (const auto call = turn_.parents.find(body.tool_use_id); call != turn_.parents.end())
    message.parent_tool_use_id = call->second;
  else if (const auto agent = turn_.agents.find(string_of(request["agent_id"]));
           agent != turn_.agents.end())
    message.parent_tool_use_id = agent->second;
  if (const auto path = request["blocked_path"].string(); path && body.reason.empty())
    body.reason = "path: " + *path;
  if (body.tool_name == "Task") body.tool_name = "Agent";
  return true;
}

void claude_normaliser::take_own_figures(turn_result& result, json_view event) {
  const double total = result.cost_usd;
  // A total that went down has been started afresh.
  result.cost_usd = total >= total_cost_ ? total - total_cost_ : total;
  if (total > 0) total_cost_ = total;

  // Unlike `usage`, this includes sub-agents and a reply that was cut short.
  const auto by_model = event["model_usage_since_last_result"];
  if (by_model.members() == std::default_sentinel) return;
  result.usage = {};
  result.cost_usd = 0;
  for (const auto& [_, used] : by_model.members()) {
    add_usage(result.usage,
              {count_of(used["inputTokens"]), count_of(used["outputTokens"]),
               count_of(used["cacheCreationInputTokens"]), count_of(used["cacheReadInputTokens"])});
    result.cost_usd += used["costUSD"].number().value_or(0);
  }
}

}  // namespace troupe::protocol
