#include "protocol/chat/replay.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "protocol/chat/claude_normaliser.hpp"
#include "protocol/chat/message_json.hpp"
#include "protocol/chat/opencode/normaliser.hpp"
#include "protocol/chat/opencode/turn.hpp"
#include "protocol/chat/turn_sanitizer.hpp"
#include "protocol/chat/values.hpp"
#include "protocol/text/text.hpp"

namespace troupe::protocol {
namespace {

using message_list = std::vector<chat_message>;

error cut_short() {
  return {errc::connection_lost, "the recording ends before the turn does", delivery::may_have_run};
}

/// One session's turns, each through a ledger of its own.
class replayed_turns {
 public:
  /// Returns whether a turn ended.
  bool publish(message_list messages, message_list& out) {
    for (auto& message : messages) {
      is_open_ = true;
      std::ranges::move(sanitizer_.admit(std::move(message)), std::back_inserter(out));
    }
    if (!sanitizer_.has_ended()) return false;
    *this = {};
    return true;
  }

  void close(message_list& out) {
    if (is_open_) std::ranges::move(sanitizer_.close(cut_short(), {}), std::back_inserter(out));
    *this = {};
  }

 private:
  turn_sanitizer sanitizer_;
  bool is_open_ = false;
};

message_list replay_claude(const recording& recorded, std::set<std::string>& sessions) {
  message_list out;
  std::map<std::string, std::pair<claude_normaliser, replayed_turns>> running;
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

/// Stands in for the adapter, which knows when it sends a prompt and has a timer.
class replayed_opencode {
 public:
  replayed_opencode(const std::string& id, const std::vector<std::string>& mcp_servers)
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
  replayed_turns turns_;
  std::set<std::string> prompts_;
  bool was_idle_ = false;
  bool has_result_ = false;
};

message_list replay_opencode(const recording& recorded, const replay_options& options,
                             std::set<std::string>& sessions) {
  std::vector<json_text> events(recorded.events.size());
  std::ranges::transform(recorded.events, events.begin(), opencode::unwrap);
  sessions = top_level_sessions(events);
  auto servers = recorded.mcp_servers;
  servers.insert(servers.end(), options.mcp_servers.begin(), options.mcp_servers.end());

  std::map<std::string, replayed_opencode> running;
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

/// Empty if the event does not tell.
std::string detect_engine(const json_text& event) {
  const auto inner = opencode::unwrap(event);
  if (json_view{inner}["properties"].is_object()) return "opencode";
  return read_message(event) || json_view{event}["type"].is("control_response") ? "claude" : "";
}

result<void> check_engine(const recording& recorded, const std::string& engine) {
  std::string other;
  bool has_events = false;
  for (const auto& event : recorded.events) {
    const auto found = detect_engine(event);
    if (found == engine) return {};
    if (!found.empty()) other = found;
    has_events = has_events || !event.empty();
  }
  if (!other.empty()) return error{errc::usage, "its events need --engine " + other};
  if (has_events) return error{errc::usage, "it has no events of Claude Code or OpenCode"};
  return {};
}

}  // namespace

result<message_list> replay(const recording& recorded, const replay_options& options) {
  if (const auto fits = check_engine(recorded, options.engine); !fits) return fits.error();
  std::set<std::string> sessions;
  auto messages = options.engine == "claude" ? replay_claude(recorded, sessions)
                                             : replay_opencode(recorded, options, sessions);
  if (options.session.empty()) return messages;
  if (!sessions.contains(options.session)) {
    auto problem = "it has no top-level session \"" + options.session + '"';
    std::string_view separator = ", only ";
    for (const auto& id : sessions) problem.append(std::exchange(separator, ", ")).append(id);
    return error{errc::usage, escape_line(problem)};
  }
  std::erase_if(messages, [&](const auto& each) { return each.session_id != options.session; });
  return messages;
}

}  // namespace troupe::protocol
