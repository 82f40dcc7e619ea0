#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "protocol/chat/opencode/assistant_message_builder.hpp"
#include "protocol/chat/opencode/normaliser.hpp"

namespace troupe::protocol::opencode {

/// What is kept from one turn of a session to the next. Times are OpenCode's: milliseconds since
/// 1970.
struct history {
  std::string session_id;
  std::vector<std::string> mcp_servers;
  /// The ids of earlier turns' messages.
  std::set<std::string> messages;
  /// When the session or the latest turn began.
  std::uint64_t ends_at = 0;
  bool has_turns = false;
};

/// One turn of a session and its descendants. Messages and the turn's end are in
/// turn.cpp; tool calls, child sessions and requests in calls.cpp; and catching
/// up in recovery.cpp.
class turn {
 public:
  explicit turn(history& past) : past_(past), out_{past.session_id} {}
  turn(const turn&) = delete;
  turn& operator=(const turn&) = delete;

  /// `event` is `{type, properties}`.
  void on(const json_text& event);
  std::vector<std::string> missing_from(const opencode_snapshot& snapshot) const;
  void recover(const opencode_snapshot& snapshot);
  /// Ends the turn with `reason`, or else with the outcome that the events suggest.
  void end(std::optional<error> reason = {});

  std::vector<chat_message> take_messages();
  bool is_running() const { return has_emitted_init_ && !ended_; }
  bool is_waiting() const { return !ended_ && (idle_ || error_is_fresh_); }
  bool has_ended() const { return ended_; }
  bool is_question(const std::string& id) const { return questions_.contains(id); }

 private:
  struct call {
    tool_use_block use;
    assistant_message_builder* within = nullptr;
    std::string session;
    std::string child;
    /// A `subtask` part has neither a state nor a child's id; a `task` part has both.
    bool has_subtask_part = false;
    bool has_tool_part = false;
    bool started = false;
    bool is_published = false;
    bool done = false;
  };

  struct request {
    std::string parent;
    chat_request asked;
    /// The session and its own id of the call.
    std::pair<std::string, std::string> about;
    bool published = false;
  };

  struct held_event {
    std::string session;
    json_text event;
  };

  void dispatch(const std::string& session, std::string_view type, json_view properties);
  void on_status(const std::string& session, json_view status);
  void on_error(json_view failure);
  /// Null for a user's message and for history.
  assistant_message_builder* on_message(const std::string& session, json_view info);
  assistant_message_builder& begin_reply(const std::string& session, const std::string& id,
                                         json_view info);
  void finish_message(const std::string& session, assistant_message_builder& message,
                      json_view info);
  void on_part(const std::string& session, json_view part);
  void emit_init(const std::string& model);
  void note_time(json_view time);
  void end_if_complete();

  /// Whether the session belongs to this turn, as far as is known now.
  bool follows(const std::string& session, std::string_view type, json_view properties);
  std::string parent_of(const std::string& session) const;
  void hold(const std::string& session, const json_text& event);
  void bind(call& agent, const std::string& child);
  std::vector<call*> childless_agents(const std::string& session);
  call* find_duplicate_call(const std::string& session, const tool_use_block& use,
                            bool call::*lacking);
  call& start_call(const std::string& session, assistant_message_builder& within, json_view part);
  void finish_call(call& made, json_view part);
  void on_subtask(const std::string& session, assistant_message_builder& within, json_view part);
  void finish_subtask(call& made, bool failed);
  void publish(call& made);
  void on_request(const std::string& session, json_view asked, bool is_question);
  void publish_requests();
  void close_request(const std::string& id);

  void catch_up(const opencode_snapshot& snapshot, const std::string& session, std::uint64_t until,
                std::set<std::string> above);
  void catch_up_requests(json_view list, bool are_questions);
  bool is_past(json_view info) const;

  history& past_;
  message_buffer out_;

  bool has_emitted_init_ = false;
  bool busy_ = false;
  bool idle_ = false;
  bool ended_ = false;
  std::optional<error> error_;
  /// Is true until OpenCode shows that it carries on, as it does after compacting the history.
  bool error_is_fresh_ = false;
  std::string provider_;
  std::uint64_t first_time_ = 0;
  std::uint64_t last_time_ = 0;

  std::set<std::string> user_messages_;
  std::map<std::string, assistant_message_builder> replies_;
  std::vector<assistant_message_builder*> reply_order_;
  std::set<std::string> parts_seen_;

  std::deque<call> calls_;
  std::map<std::string, call*> calls_by_part_;
  std::map<std::pair<std::string, std::string>, call*> calls_by_id_;
  std::set<std::string> call_ids_;

  /// The call that each child session works for at present.
  std::map<std::string, call*> children_;
  /// The `info` of sessions that were created with a parent and have had no call yet.
  std::map<std::string, json_text> unclaimed_;
  /// Events of sessions that may yet turn out to be children.
  std::deque<held_event> held_;
  std::size_t held_bytes_ = 0;

  std::vector<request> requests_;
  std::set<std::string> requests_seen_;
  std::set<std::string> questions_;
};

/// The session that an event is about; empty if it names none.
std::string session_of(json_view properties);

/// The child session that a tool part names; empty if it names none.
std::string child_of(json_view part);

/// An event of `/global/event` without its wrapper; any other as it is.
json_text unwrap(const json_text& event);

}  // namespace troupe::protocol::opencode
