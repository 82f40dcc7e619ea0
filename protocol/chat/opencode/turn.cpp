#include "protocol/chat/opencode/turn.hpp"

#include <algorithm>
#include <utility>

#include "protocol/chat/opencode/translate.hpp"
#include "protocol/chat/values.hpp"
#include "protocol/json/writer.hpp"

namespace troupe::protocol::opencode {

std::string session_of(json_view properties) {
  for (const auto holder : {properties, properties["part"], properties["info"]})
    if (const auto id = holder["sessionID"]; id.is_string()) return string_of(id);
  return {};
}

json_text unwrap(const json_text& event) {
  const auto payload = json_view{event}["payload"];
  return payload.is_object() ? slice(event, payload) : event;
}

void turn::on(const json_text& event) {
  if (ended_) return;
  const auto type = string_of(json_view{event}["type"]);
  const auto properties = json_view{event}["properties"];
  if (type == "session.created") {
    const auto info = properties["info"];
    if (info["id"].is(past_.session_id))
      past_.ends_at = std::max(past_.ends_at, count_of(info["time"]["created"]));
    else if (info["parentID"].is_string() && !children_.contains(string_of(info["id"])))
      unclaimed_[string_of(info["id"])] = slice(event, info);
    return;
  }
  const auto session = session_of(properties);
  if (session.empty()) {
    if (type == "session.error") end(translate_error(properties["error"], provider_));
  } else if (follows(session, type, properties)) {
    dispatch(session, type, properties);
    end_if_complete();
  } else {
    hold(session, event);
  }
}

std::vector<chat_message> turn::take_messages() {
  return std::exchange(out_.messages, {});
}

void turn::dispatch(const std::string& session, std::string_view type, json_view properties) {
  if (type == "message.part.delta") {
    const auto within = replies_.find(string_of(properties["messageID"]));
    if (within != replies_.end() && properties["field"].is("text"))
      within->second.extend(string_of(properties["partID"]), string_of(properties["delta"]));
  } else if (type == "message.part.updated") {
    on_part(session, properties["part"]);
    if (has_emitted_init_) note_time(properties["time"]);
  } else if (type == "message.updated") {
    if (auto* message = on_message(session, properties["info"]))
      finish_message(session, *message, properties["info"]);
  } else if (type == "session.status") {
    on_status(session, properties["status"]);
  } else if (type == "session.idle") {
    on_status(session, json_view{R"({"type":"idle"})"});
  } else if (type == "session.error") {
    if (session == past_.session_id)
      on_error(properties["error"]);
    else
      finish_subtask(*children_.at(session), true);
  } else if (type == "permission.asked" || type == "question.asked") {
    on_request(session, properties, type == "question.asked");
  } else if (type == "permission.replied" || type == "question.replied" ||
             type == "question.rejected") {
    close_request(string_of(properties["requestID"]));
  }
}

void turn::on_status(const std::string& session, json_view status) {
  const auto type = status["type"];
  if (session != past_.session_id) {
    if (type.is("idle")) finish_subtask(*children_.at(session), false);
  } else if (type.is("idle")) {
    // If this comes before the prompt, it belongs to the previous turn.
    idle_ = has_emitted_init_;
  } else if (has_emitted_init_ || !past_.has_turns) {
    emit_init("");
    busy_ = true;
    idle_ = error_is_fresh_ = false;
  }
  if (type.is("retry") && has_emitted_init_) {
    object_writer fields;
    fields.raw("attempt", status["attempt"].text()).raw("error", status["message"].text());
    out_.add(parent_of(session), system_message{"api_retry", fields.finish()});
  }
}

void turn::on_error(json_view failure) {
  // A second error only repeats the first, with a stack trace.
  if (!error_is_fresh_) error_ = translate_error(failure, provider_);
  error_is_fresh_ = true;
}

assistant_message_builder* turn::on_message(const std::string& session, json_view info) {
  const auto id = string_of(info["id"]);
  if (const auto known = replies_.find(id); known != replies_.end()) return &known->second;
  if (past_.messages.contains(id) || user_messages_.contains(id)) return nullptr;
  const bool from_user = info["role"].is("user");
  // A fork announces its history again, under new ids but with the old times.
  if (!busy_ && is_past(info) && (from_user || !info["time"]["completed"].empty())) {
    past_.messages.insert(id);
    return nullptr;
  }
  note_time(info["time"]["created"]);
  if (!from_user) return &begin_reply(session, id, info);
  user_messages_.insert(id);
  if (session == past_.session_id && !has_emitted_init_) {
    error_.reset();
    error_is_fresh_ = false;
    emit_init(model_of(info["model"]));
  }
  return nullptr;
}

assistant_message_builder& turn::begin_reply(const std::string& session, const std::string& id,
                                             json_view info) {
  const auto parent = parent_of(session);
  if (parent.empty()) {
    emit_init(model_of(info));
    provider_ = string_of(info["providerID"]);
    busy_ = true;
    if (!idle_ || info["time"]["completed"].empty()) {
      error_.reset();
      idle_ = error_is_fresh_ = false;
    }
  }
  for (auto* earlier : reply_order_)
    if (earlier->parent() == parent) earlier->flush(true);
  auto& made = replies_.try_emplace(id, out_, id, parent, info).first->second;
  reply_order_.push_back(&made);
  return made;
}

void turn::finish_message(const std::string& session, assistant_message_builder& message,
                          json_view info) {
  const bool was_complete = message.is_complete();
  message.update(info);
  note_time(info["time"]["completed"]);
  if (session != past_.session_id || was_complete) return;
  if (info["error"].is_object()) {
    on_error(info["error"]);
  } else if (message.is_complete() && info["finish"].is_string() && !error_is_fresh_) {
    error_.reset();
  }
}

void turn::on_part(const std::string& session, json_view part) {
  const auto type = string_of(part["type"]);
  const auto message_id = string_of(part["messageID"]);
  if (past_.messages.contains(message_id)) return;
  if (user_messages_.contains(message_id)) {
    if (type == "compaction" && parts_seen_.insert(string_of(part["id"])).second)
      out_.add(parent_of(session), system_message{"compact_boundary"});
    return;
  }
  const auto known = replies_.find(message_id);
  const bool only_models_write_it = type == "tool" || type == "reasoning" || !part["time"].empty();
  if (known == replies_.end() && !only_models_write_it) return;
  auto& within = known != replies_.end() ? known->second : begin_reply(session, message_id, {});
  if (type == "text" || type == "reasoning")
    within.write(part);
  else if (type == "tool")
    finish_call(start_call(session, within, part), part);
  else if (type == "subtask")
    on_subtask(session, within, part);
  else if (type == "step-finish")
    within.finish_step(part);
  else if (type == "file" && parts_seen_.insert(string_of(part["id"])).second)
    within.add(translate_file(part));
}

void turn::emit_init(const std::string& model) {
  if (std::exchange(has_emitted_init_, true)) return;
  const auto fields = model.empty() ? json_text{} : object_writer{}.string("model", model).finish();
  out_.add("", system_message{"init", fields});
}

void turn::note_time(json_view time) {
  const auto moment = count_of(time);
  if (moment == 0) return;
  first_time_ = first_time_ == 0 ? moment : std::min(first_time_, moment);
  last_time_ = std::max(last_time_, moment);
}

bool turn::is_past(json_view info) const {
  const auto created = info["time"]["created"];
  return !created.empty() && count_of(created) < past_.ends_at;
}

void turn::end_if_complete() {
  if (idle_ && (busy_ || error_) &&
      std::ranges::all_of(reply_order_, &assistant_message_builder::is_complete))
    end();
}

void turn::end(std::optional<error> reason) {
  if (std::exchange(ended_, true)) return;
  emit_init("");
  // In that case the model may be working on a call that no event has reported yet.
  const bool is_cut_off = reason.has_value();
  if (!reason) reason = error_;
  if (!reason && !busy_) reason = error{errc::server_error, "OpenCode did not answer the prompt"};

  turn_result result{.duration = std::chrono::milliseconds(last_time_ - first_time_)};
  result.cost_known = !is_cut_off;
  for (auto* message : reply_order_) {
    if (message->lacks_figures()) result.cost_known = false;
    message->complete();
    add_usage(result.usage, message->usage());
    result.cost_usd += message->cost();
    if (!message->parent().empty()) continue;
    ++result.steps;
    result.stop_reason = message->stop_reason();
    if (!message->last_text().empty() && !reason) result.text = message->last_text();
  }
  if (reason) {
    mark_failed(result, *reason);
  } else {
    for (auto made = calls_.rbegin(); made != calls_.rend(); ++made) finish_subtask(*made, false);
    if (result.stop_reason.empty()) result.stop_reason = "end_turn";
  }
  out_.add("", std::move(result));

  past_.has_turns = true;
  past_.messages.merge(user_messages_);
  for (const auto& entry : replies_) past_.messages.insert(entry.first);
}

}  // namespace troupe::protocol::opencode
