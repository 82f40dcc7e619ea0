#include <map>

#include "protocol/chat/claude/normaliser.hpp"
#include "protocol/chat/message_json.hpp"
#include "protocol/chat/recording_format.hpp"
#include "protocol/chat/values.hpp"

namespace troupe::protocol {

bool is_claude_event(const json_text& event) {
  return read_message(event) || json_view{event}["type"].is("control_response");
}

message_list replay_claude(const recording& recorded, const replay_options& /*options*/,
                           std::set<std::string>& sessions) {
  message_list out;
  std::map<std::string, std::pair<claude_normaliser, turn_replayer>> running;
  const auto end_process = [&](auto& session) {
    auto& [normaliser, turns] = session;
    turns.publish(normaliser.give_up_waiting(), out);
    turns.close(out);
    normaliser = claude_normaliser{normaliser.total_cost_usd()};
  };
  // Control traffic names no session.
  std::string latest;
  for (const auto& event : recorded.events) {
    const json_view line{event};
    if (const auto id = string_of(line["session_id"]);
        !id.empty() && (running.contains(id) || !line["parent_tool_use_id"].is_string()))
      latest = *sessions.insert(id).first;
    auto& session = running[latest];
    if (event.empty())
      end_process(session);
    else
      session.second.publish(session.first.on(event), out);
  }
  for (auto& entry : running) end_process(entry.second);
  return out;
}

}  // namespace troupe::protocol
