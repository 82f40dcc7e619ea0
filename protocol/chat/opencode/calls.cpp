#include <algorithm>
#include <utility>

#include "protocol/chat/message_json.hpp"
#include "protocol/chat/opencode/translate.hpp"
#include "protocol/chat/opencode/turn.hpp"
#include "protocol/chat/values.hpp"

namespace troupe::protocol::opencode {
namespace {

/// Beyond this, the oldest held events are dropped. A call names its child within a few events.
constexpr std::size_t most_held_bytes = 8 << 20;

bool has_ended_state(json_view part) {
  const auto status = part["state"]["status"];
  return status.is("completed") || status.is("error");
}

std::string permission_reason(json_view asked) {
  auto reason = string_of(asked["permission"]);
  std::string_view separator = ": ";
  for (const auto& [_, pattern] : asked["patterns"].elements())
    reason.append(std::exchange(separator, ", ")).append(string_of(pattern));
  return reason;
}

}  // namespace

std::string child_of(json_view part) {
  if (!part["tool"].is("task")) return {};
  return string_of(part["state"]["metadata"]["sessionId"]);
}

bool turn::follows(const std::string& session, std::string_view type, json_view properties) {
  if (session == past_.session_id) return true;
  if (const auto bound = children_.find(session); bound != children_.end()) {
    if (!bound->second->done || type != "message.updated") return true;
    // A child whose call has ended takes up work for a call that has not named it yet.
    const auto id = string_of(properties["info"]["id"]);
    if (replies_.contains(id) || user_messages_.contains(id) || past_.messages.contains(id) ||
        (!properties["info"]["role"].is("user") &&
         childless_agents(bound->second->session).empty()))
      return true;
    children_.erase(bound);
    return false;
  }

  // A `subtask` part never names its child, whose title begins with the description.
  const auto created = unclaimed_.find(session);
  if (created == unclaimed_.end()) return false;
  const json_view info{created->second};
  const auto agents = childless_agents(string_of(info["parentID"]));
  if (agents.empty() || std::ranges::any_of(agents, &call::has_tool_part)) return false;
  const auto title = string_of(info["title"]);
  const auto titled = std::ranges::find_if(agents, [&](const call* agent) {
    const auto description = string_of(json_view{agent->use.input}["description"]);
    return title == description || title.starts_with(description + " (");
  });
  bind(titled != agents.end() ? **titled : *agents.front(), session);
  return true;
}

std::string turn::parent_of(const std::string& session) const {
  const auto bound = children_.find(session);
  return bound == children_.end() ? "" : bound->second->use.id;
}

void turn::hold(const std::string& session, const json_text& event) {
  held_.push_back({session, event});
  held_bytes_ += event.text().size();
  for (; held_bytes_ > most_held_bytes; held_.pop_front())
    held_bytes_ -= held_.front().event.text().size();
}

void turn::bind(call& agent, const std::string& child) {
  publish(agent);
  agent.child = child;
  children_[child] = &agent;
  std::vector<json_text> early;
  std::erase_if(held_, [&](const held_event& held) {
    if (held.session != child) return false;
    held_bytes_ -= held.event.text().size();
    early.push_back(held.event);
    return true;
  });
  unclaimed_.erase(child);
  for (const json_view event : early)
    dispatch(child, string_of(event["type"]), event["properties"]);
}

std::vector<turn::call*> turn::childless_agents(const std::string& session) {
  std::vector<call*> found;
  for (auto& made : calls_)
    if (made.use.name == "Agent" && made.session == session && made.child.empty() && !made.done)
      found.push_back(&made);
  return found;
}

/// A `subtask` part and a `task` part with one prompt are one call.
turn::call* turn::find_duplicate_call(const std::string& session, const tool_use_block& use,
                                      bool call::*lacking) {
  if (use.name != "Agent") return nullptr;
  const auto prompt = string_of(json_view{use.input}["prompt"]);
  for (auto& made : calls_)
    if (made.use.name == "Agent" && made.session == session && !(made.*lacking) &&
        json_view{made.use.input}["prompt"].is(prompt))
      return &made;
  return nullptr;
}

turn::call& turn::start_call(const std::string& session, assistant_message_builder& within,
                             json_view part) {
  const auto state = part["state"];
  const auto own_id = part["callID"].string().value_or(string_of(part["id"]));
  auto*& slot = calls_by_part_[part["id"].string().value_or(own_id)];
  if (slot == nullptr) {
    within.flush();
    slot = &calls_.emplace_back(call{.within = &within, .session = session, .has_tool_part = true});
    // Some providers number their calls afresh in each reply.
    slot->use.id = own_id;
    while (!call_ids_.insert(slot->use.id).second)
      slot->use.id += '_' + std::to_string(calls_.size());
    calls_by_id_[{session, own_id}] = slot;
  }
  if (!slot->is_published) {
    auto use = translate_call(string_of(part["tool"]), state["input"], past_.mcp_servers);
    if (auto* twin = find_duplicate_call(session, use, &call::has_tool_part)) {
      slot->done = true;
      calls_by_id_[{session, own_id}] = slot = twin;
      twin->has_tool_part = true;
    } else {
      use.id = slot->use.id;
      slot->use = std::move(use);
      slot->started = !state["status"].is("pending");
      // If one of OpenCode's own tools has no input, that input is still to come.
      const bool has_input = state["input"].members() != std::default_sentinel ||
                             slot->use.input.text() == "{}" || has_ended_state(part);
      if (slot->started && has_input) publish(*slot);
    }
  }
  auto& made = *slot;
  publish_requests();
  if (const auto child = child_of(part);
      !child.empty() && made.child.empty() && child != past_.session_id && child != session)
    bind(made, child);
  return made;
}

void turn::finish_call(call& made, json_view part) {
  if (made.done || !has_ended_state(part)) return;
  if (part["state"]["status"].is("completed") && !unclaimed_.empty() &&
      childless_agents(made.session) == std::vector{&made}) {
    // No metadata came, but there is only one call and one child to choose from.
    std::vector<std::string> orphans;
    for (const auto& [id, info] : unclaimed_)
      if (json_view{info}["parentID"].is(made.session)) orphans.push_back(id);
    if (orphans.size() == 1) bind(made, orphans.front());
  }
  for (auto* message : reply_order_)
    if (message->parent() == made.use.id) message->flush(true);
  for (const auto& each : std::vector{requests_})
    if (each.asked.tool_use_id == made.use.id) close_request(each.asked.id);
  made.done = true;
  out_.add(made.within->parent(), user_message{{translate_outcome(made.use.id, part)}});
}

void turn::on_subtask(const std::string& session, assistant_message_builder& within,
                      json_view part) {
  const auto id = string_of(part["id"]);
  if (!parts_seen_.insert(id).second) return;
  auto use = translate_call("task", part, {});
  use.id = id;
  if (auto* twin = find_duplicate_call(session, use, &call::has_subtask_part)) {
    twin->has_subtask_part = true;
    return;
  }
  call_ids_.insert(id);
  publish(calls_.emplace_back(call{
      .use = std::move(use), .within = &within, .session = session, .has_subtask_part = true}));
}

void turn::finish_subtask(call& made, bool failed) {
  if (made.done || made.has_tool_part) return;
  made.done = true;
  std::string report = failed ? "The sub-agent failed." : "The sub-agent gave no report.";
  for (auto* message : reply_order_) {
    if (message->parent() != made.use.id) continue;
    message->flush(true);
    if (!failed && !message->last_text().empty()) report = message->last_text();
  }
  out_.add(made.within->parent(), user_message{{tool_result_block{made.use.id, report, failed}}});
}

void turn::publish(call& made) {
  if (!std::exchange(made.is_published, true)) made.within->add(made.use);
}

void turn::on_request(const std::string& session, json_view asked, bool is_question) {
  const auto id = string_of(asked["id"]);
  if (!has_emitted_init_ || !requests_seen_.insert(id).second) return;
  const auto use = is_question ? translate_call("question", asked, {})
                               : translate_call(string_of(asked["permission"]), asked["metadata"],
                                                past_.mcp_servers);
  request made{parent_of(session), {.id = id, .tool_name = use.name, .input = use.input}};
  if (is_question) {
    questions_.insert(id);
    made.asked.questions = read_questions(use.input);
  } else {
    made.asked.reason = permission_reason(asked);
  }
  // A request can overtake its call, which is sure to follow if the reply is still open.
  const std::pair about{session, string_of(asked["tool"]["callID"])};
  const auto within = replies_.find(string_of(asked["tool"]["messageID"]));
  if (calls_by_id_.contains(about) || (within != replies_.end() && !within->second.is_complete()))
    made.about = about;
  requests_.push_back(std::move(made));
  publish_requests();
}

void turn::publish_requests() {
  for (auto& waiting : requests_) {
    if (waiting.published) continue;
    auto& asked = waiting.asked;
    if (!waiting.about.second.empty()) {
      const auto found = calls_by_id_.find(waiting.about);
      if (found == calls_by_id_.end()) continue;
      auto& made = *found->second;
      if (made.done || (!made.started && !made.is_published)) continue;
      publish(made);
      asked.tool_use_id = made.use.id;
      if (!is_question(asked.id)) {
        asked.tool_name = made.use.name;
        asked.input = made.use.input;
      }
    }
    waiting.published = true;
    out_.add(waiting.parent, asked);
  }
}

void turn::close_request(const std::string& id) {
  std::erase_if(requests_, [&](const request& each) {
    if (each.asked.id != id) return false;
    if (each.published) out_.add(each.parent, request_closed{id});
    return true;
  });
}

}  // namespace troupe::protocol::opencode
