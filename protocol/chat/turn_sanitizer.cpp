#include "protocol/chat/turn_sanitizer.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "protocol/chat/message_json.hpp"
#include "protocol/chat/values.hpp"
#include "protocol/text/text.hpp"

namespace troupe::protocol {
namespace {

bool says_nothing(const content_block& block) {
  if (const auto* text = std::get_if<text_block>(&block)) return trim(text->text).empty();
  if (const auto* thought = std::get_if<thinking_block>(&block)) return trim(thought->text).empty();
  const auto* other = std::get_if<json_text>(&block);
  return other != nullptr && !json_view{*other}.is_object();
}

template <class Block>
bool has_block(const std::vector<content_block>& content) {
  return std::ranges::any_of(
      content, [](const auto& block) { return std::holds_alternative<Block>(block); });
}

const chat_request& request_in(const chat_message& message) {
  return std::get<chat_request>(message.body);
}

void append_to(std::vector<chat_message>& out, std::vector<chat_message> more) {
  std::ranges::move(more, std::back_inserter(out));
}

}  // namespace

std::vector<chat_message> turn_sanitizer::admit(chat_message message) {
  messages out;
  if (ended_) return out;
  if (!message.session_id.empty()) session_id_ = message.session_id;
  const auto keep = std::visit(
      [&](auto& body) { return this->check(body, message.parent_tool_use_id, out); }, message.body);
  if (!keep) return out;
  if (std::holds_alternative<chat_request>(message.body)) requests_.push_back(message);
  out.push_back(std::move(message));
  return out;
}

std::vector<chat_message> turn_sanitizer::close(const error& reason,
                                                std::chrono::milliseconds duration) {
  turn_result result{.duration = duration};
  mark_failed(result, reason);
  result.cost_known = reason.delivery == delivery::not_sent && replies_.empty();
  for (const auto& [key, usage] : usage_) {
    add_usage(result.usage, usage);
    if (key.first.empty()) ++result.steps;
  }
  return admit({session_id_, "", std::move(result)});
}

const chat_request* turn_sanitizer::open_request(const std::string& id) const {
  for (const auto& message : requests_)
    if (request_in(message).id == id) return &request_in(message);
  return nullptr;
}

bool turn_sanitizer::check(system_message& body, const std::string&, messages&) {
  return !body.subtype.empty();
}

bool turn_sanitizer::check(assistant_message& body, const std::string& parent, messages& out) {
  std::erase_if(body.content, [this](const content_block& block) {
    if (const auto* call = std::get_if<tool_use_block>(&block))
      return call->id.empty() || !calls_seen_.insert(call->id).second;
    return says_nothing(block) || std::holds_alternative<tool_result_block>(block);
  });
  if (body.content.empty()) return false;

  // The message takes the place of its preview. What else was streamed came before it.
  auto& current = replies_[parent];
  const bool is_models_text = has_block<text_block>(body.content) && body.error.empty();
  if (is_models_text) current.text.clear();
  if (has_block<thinking_block>(body.content)) current.thinking.clear();
  if (has_block<text_block>(body.content) || has_block<tool_use_block>(body.content))
    publish_streamed(parent, out);

  if (!body.id.empty()) current.id = body.id;
  if (!body.model.empty()) current.model = body.model;
  if (body.id.empty())
    add_usage(usage_[{parent, ""}], body.usage);
  else
    note_usage(parent, body.usage);
  for (auto& block : body.content) {
    if (auto* call = std::get_if<tool_use_block>(&block)) {
      if (call->input.empty()) call->input = unchecked_json("{}");
      calls_.push_back({call->id, parent});
    } else if (const auto* text = std::get_if<text_block>(&block);
               text != nullptr && is_models_text && parent.empty()) {
      last_text_ = text->text;
    }
  }
  return true;
}

bool turn_sanitizer::check(user_message& body, const std::string&, messages& out) {
  std::erase_if(body.content, [&](const content_block& block) {
    const auto* result = std::get_if<tool_result_block>(&block);
    if (result == nullptr)
      return says_nothing(block) || std::holds_alternative<tool_use_block>(block);
    const auto call = std::ranges::find(calls_, result->tool_use_id, &open_call::id);
    if (call == calls_.end()) return true;
    calls_.erase(call);
    close_requests_of(result->tool_use_id, out);
    return false;
  });
  return !body.content.empty();
}

bool turn_sanitizer::check(stream_event& body, const std::string& parent, messages& out) {
  auto& current = replies_[parent];
  if (body.kind != stream_kind::other) {
    (body.kind == stream_kind::text ? current.text : current.thinking) += body.delta;
    return !body.delta.empty();
  }
  const json_view event{body.event};
  if (event["type"].is("message_start")) {
    publish_streamed(parent, out);
    current.id = string_of(event["message"]["id"]);
    current.model = string_of(event["message"]["model"]);
    note_usage(parent, read_usage(event["message"]["usage"]));
  } else if (event["type"].is("message_delta")) {
    note_usage(parent, read_usage(event["usage"]));
  }
  return event.is_object();
}

bool turn_sanitizer::check(turn_result& body, const std::string& parent, messages& out) {
  if (!parent.empty()) return false;
  for (const auto& entry : replies_) publish_streamed(entry.first, out);
  while (!requests_.empty())
    append_to(out, admit({session_id_, "", request_closed{request_in(requests_.back()).id}}));
  const std::string why = body.is_error && body.code == errc::cancelled
                              ? "The turn was cancelled before this call finished."
                              : "The turn ended before this call finished.";
  // A sub-agent's calls began after the call that started it.
  while (!calls_.empty()) {
    const auto call = calls_.back();
    append_to(out, admit({session_id_, call.parent,
                          user_message{{tool_result_block{call.id, why, true}}}}));
  }
  if (body.is_error && body.subtype == "success") body.subtype = "error_during_execution";
  if (body.text.empty() && !body.is_error) body.text = last_text_;
  ended_ = true;
  return true;
}

bool turn_sanitizer::check(chat_request& body, const std::string& parent, messages& out) {
  if (body.id.empty() || !requests_seen_.insert(body.id).second) return false;
  if (body.input.empty()) body.input = unchecked_json("{}");
  if (body.questions.empty() && body.tool_name == "AskUserQuestion")
    body.questions = read_questions(body.input);
  if (!body.tool_use_id.empty() && !calls_seen_.contains(body.tool_use_id)) {
    const auto& current = replies_[parent];
    const tool_use_block call{body.tool_use_id, body.tool_name, body.input};
    append_to(out,
              admit({session_id_, parent, assistant_message{{call}, current.id, current.model}}));
  }
  return true;
}

bool turn_sanitizer::check(request_closed& body, std::string& parent, messages&) {
  return std::erase_if(requests_, [&](const chat_message& message) {
           if (request_in(message).id != body.id) return false;
           parent = message.parent_tool_use_id;
           return true;
         }) > 0;
}

void turn_sanitizer::publish_streamed(const std::string& parent, messages& out) {
  auto& current = replies_[parent];
  const content_block thinking = thinking_block{std::exchange(current.thinking, {})};
  const content_block text = text_block{std::exchange(current.text, {})};
  for (const auto* block : {&thinking, &text})
    append_to(out,
              admit({session_id_, parent, assistant_message{{*block}, current.id, current.model}}));
}

void turn_sanitizer::close_requests_of(const std::string& tool_use_id, messages& out) {
  std::erase_if(requests_, [&](const chat_message& message) {
    if (request_in(message).tool_use_id != tool_use_id) return false;
    out.push_back(
        {session_id_, message.parent_tool_use_id, request_closed{request_in(message).id}});
    return true;
  });
}

void turn_sanitizer::note_usage(const std::string& parent, const token_usage& usage) {
  // Each piece of a reply repeats its usage so far.
  auto& known = usage_[{parent, replies_[parent].id}];
  known = {std::max(known.input, usage.input), std::max(known.output, usage.output),
           std::max(known.cache_write, usage.cache_write),
           std::max(known.cache_read, usage.cache_read)};
}

}  // namespace troupe::protocol
