#include <algorithm>
#include <limits>

#include "protocol/chat/opencode/turn.hpp"
#include "protocol/chat/values.hpp"

namespace troupe::protocol::opencode {
namespace {

constexpr auto no_end = std::numeric_limits<std::uint64_t>::max();

}  // namespace

std::vector<std::string> turn::missing_from(const opencode_snapshot& snapshot) const {
  std::set<std::string> needed{past_.session_id};
  for (const auto& entry : children_) needed.insert(entry.first);
  for (const auto& entry : snapshot.messages)
    for (const auto& [_, message] : json_view{entry.second}.elements())
      if (!is_past(message["info"]))
        for (const auto& part : message["parts"].elements()) needed.insert(child_of(part.value));
  std::erase_if(
      needed, [&](const std::string& id) { return id.empty() || snapshot.messages.contains(id); });
  return {needed.begin(), needed.end()};
}

void turn::recover(const opencode_snapshot& snapshot) {
  if (ended_) return;
  catch_up(snapshot, past_.session_id, no_end, {});
  for (auto* message : reply_order_) message->mark_gap();
  catch_up_requests(snapshot.permissions, false);
  catch_up_requests(snapshot.questions, true);

  const json_view statuses{snapshot.status};
  if (!statuses.is_object()) return;
  // OpenCode lists only the sessions that are busy.
  if (const auto status = statuses[past_.session_id]; !status.empty() && !status["type"].is("idle"))
    return on_status(past_.session_id, json_view{R"({"type":"busy"})"});
  idle_ = true;
  // The status is older than the messages, so the turn may have begun in between.
  const auto last = std::ranges::find_if(
      reply_order_.rbegin(), reply_order_.rend(),
      [](const assistant_message_builder* each) { return each->parent().empty(); });
  if (error_ || (last != reply_order_.rend() && (*last)->stop_reason() != "tool_use"))
    end_if_complete();
}

/// Handles the stored messages as if they had come as events, with a child's inside its call.
void turn::catch_up(const opencode_snapshot& snapshot, const std::string& session,
                    std::uint64_t until, std::set<std::string> above) {
  const auto stored = snapshot.messages.find(session);
  if (stored == snapshot.messages.end() || !above.insert(session).second) return;
  for (const auto& [_, message] : json_view{stored->second}.elements()) {
    const auto info = message["info"];
    const bool is_known = replies_.contains(string_of(info["id"]));
    if (!is_known && (is_past(info) || count_of(info["time"]["created"]) > until)) continue;
    auto* within = on_message(session, info);
    for (const auto& element : message["parts"].elements()) {
      const auto part = element.value;
      if (within == nullptr || !part["type"].is("tool")) {
        on_part(session, part);
        continue;
      }
      auto& made = start_call(session, *within, part);
      const auto end = count_of(part["state"]["time"]["end"]);
      if (parent_of(made.child) == made.use.id)
        catch_up(snapshot, made.child, end > 0 ? end : no_end, above);
      finish_call(made, part);
    }
    if (within != nullptr) finish_message(session, *within, info);
  }
}

void turn::catch_up_requests(json_view list, bool are_questions) {
  if (!list.is_array()) return;
  std::set<std::string> gone;
  for (const auto& each : requests_)
    if (is_question(each.asked.id) == are_questions) gone.insert(each.asked.id);
  for (const auto& [_, asked] : list.elements()) {
    gone.erase(string_of(asked["id"]));
    // OpenCode goes on listing the requests of turns that were aborted.
    if (const auto message = asked["tool"]["messageID"].string();
        message && !replies_.contains(*message))
      continue;
    const auto session = session_of(asked);
    if (session == past_.session_id || children_.contains(session))
      on_request(session, asked, are_questions);
  }
  for (const auto& id : gone) close_request(id);
}

}  // namespace troupe::protocol::opencode
