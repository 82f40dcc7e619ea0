#include <map>

#include "protocol/chat/opencode/normaliser.hpp"
#include "protocol/chat/opencode/turn.hpp"
#include "protocol/chat/recording_format.hpp"
#include "protocol/chat/values.hpp"

namespace troupe::protocol {
namespace {

std::set<std::string> top_level_sessions(const std::vector<json_text>& events) {
  std::set<std::string> sessions;
  std::set<std::string> children{""};
  for (const json_view event : events) {
    const auto properties = event["properties"];
    const auto info = properties["info"];
    sessions.insert(opencode::session_of(properties));
    children.insert(opencode::child_of(properties["part"]));
    if (string_of(event["type"]).starts_with("session.") && info["parentID"].is_string())
      children.insert(string_of(info["id"]));
  }
  std::erase_if(sessions, [&](const std::string& id) { return children.contains(id); });
  return sessions;
}

/// Replays one session. It guesses from the events what a live driver would know: when a prompt
/// was sent, and when to stop waiting for the end of a turn.
class opencode_replayer {
 public:
  opencode_replayer(const std::string& id, const std::vector<std::string>& mcp_servers)
      : id_(id), normaliser_(id, mcp_servers) {
    normaliser_.begin_turn({});
  }

  void on(const json_text& event, const std::string& session, message_list& out) {
    const auto type = json_view{event}["type"];
    const auto properties = json_view{event}["properties"];
    if (session.empty() && type.is("session.error") && !normaliser_.is_running()) return;
    if (session == id_) {
      const auto info = properties["info"];
      const bool is_prompt =
          info["role"].is("user") && prompts_.insert(string_of(info["id"])).second;
      if (was_idle_ && (is_prompt || properties["status"]["type"].is("busy")))
        publish(normaliser_.give_up_waiting(), out);
      const bool is_idle = type.is("session.idle") || properties["status"]["type"].is("idle");
      if (is_idle && normaliser_.is_running()) was_idle_ = true;
    }
    publish(normaliser_.on(event), out);
  }

  void finish(message_list& out) {
    // An error that follows a result belongs to that turn.
    if (normaliser_.is_running() || !has_result_) publish(normaliser_.give_up_waiting(), out);
    if (normaliser_.is_running()) publish(normaliser_.fail(cut_short()), out);
  }

 private:
  void publish(message_list messages, message_list& out) {
    if (!turns_.publish(std::move(messages), out)) return;
    normaliser_.begin_turn({});
    has_result_ = true;
    was_idle_ = false;
  }

  std::string id_;
  opencode_normaliser normaliser_;
  turn_replayer turns_;
  std::set<std::string> prompts_;
  bool was_idle_ = false;
  bool has_result_ = false;
};

}  // namespace

bool is_opencode_event(const json_text& event) {
  const auto inner = opencode::unwrap(event);
  return json_view{inner}["properties"].is_object();
}

message_list replay_opencode(const recording& recorded, const replay_options& options,
                             std::set<std::string>& sessions) {
  std::vector<json_text> events(recorded.events.size());
  std::ranges::transform(recorded.events, events.begin(), opencode::unwrap);
  sessions = top_level_sessions(events);
  auto servers = recorded.mcp_servers;
  servers.insert(servers.end(), options.mcp_servers.begin(), options.mcp_servers.end());

  std::map<std::string, opencode_replayer> running;
  for (const auto& id : sessions)
    if (options.session.empty() || id == options.session) running.try_emplace(id, id, servers);
  message_list out;
  for (const auto& event : events) {
    const auto session = opencode::session_of(json_view{event}["properties"]);
    if (const auto own = running.find(session); own != running.end())
      own->second.on(event, session, out);
    else if (!sessions.contains(session))
      for (auto& entry : running) entry.second.on(event, session, out);
  }
  for (auto& entry : running) entry.second.finish(out);
  return out;
}

}  // namespace troupe::protocol
