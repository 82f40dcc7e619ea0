#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <troupe/chat.hpp>

#include "protocol/chat/turn_tree.hpp"
#include "transports/store/store.hpp"

namespace troupe::transports {

/// A chat event as it is stored and sent, with its message still as JSON.
struct stored_event {
  std::uint64_t sequence = 0;
  std::uint64_t turn = 0;
  json_text message;
};

/// A chat's row in the store.
struct chat_record {
  /// The store's own key.
  std::int64_t number = 0;
  chat_info info;
  /// As in `engine_setup::state` and `fork`.
  std::string engine_state;
  bool shares_engine_state = false;
  /// If a token with `allow` started the chat, this is its name. Such a chat has only MCP tools.
  std::string owner;
};

/// The chats that somebody may see. An empty field sets no limit.
struct chat_filter {
  std::string project;
  std::string owner;

  bool admits(const chat_record& chat) const {
    return (project.empty() || project == chat.info.project_dir) &&
           (owner.empty() || owner == chat.owner);
  }
};

/// The engine's own name for a conversation, and the account whose folder has it.
struct engine_session_name {
  std::string account;
  std::string session;
};

/// What one write adds to a chat.
struct transcript_changes {
  chat_record record;
  std::vector<stored_event> events;
  /// Prompts that were queued. Each is kept until its turn has begun.
  std::vector<stored_event> prompts;
  /// The conversations that the engine has begun for this chat.
  std::vector<engine_session_name> engine_sessions;
  /// The turns that are new or have changed, by number.
  std::map<std::uint64_t, protocol::turn_node> turns;
  /// Of the results in `events`. The record's own sum is unknown if it came from an older store.
  double cost_usd = 0;
  bool cost_known = true;
};

/// A chat that this process has claimed, as the store has it.
struct opened_chat {
  chat_record record;
  /// What a process that died has left: the events of a turn with no result, and queued prompts.
  std::vector<stored_event> unfinished;
  std::vector<stored_event> prompts;
  /// Keeps other processes from opening the chat.
  std::shared_ptr<void> claim;
  std::vector<protocol::turn_node> turns;
};

/// The engines' own copies of conversations, which are deleted with their chat.
struct engine_session_files {
  /// Whether `session` names a copy that `remove` can delete.
  std::function<bool(std::string_view engine, std::string_view session)> can_remove;
  /// Returns false if it must be called again later.
  std::function<result<bool>(const std::string& engine, const std::string& account,
                             const std::string& session)>
      remove;
};

/// A batch of events ends once it is this large.
constexpr std::size_t event_batch_bytes = std::size_t{128} << 10;

/// The chats in the store. Every call may block, and only one may run at a time.
class transcripts {
 public:
  /// Without a store, they are kept in memory.
  explicit transcripts(std::shared_ptr<store> file);
  ~transcripts();

  void set_session_files(engine_session_files files) { session_files_ = std::move(files); }

  /// Copies the events of the chat `record.info.forked_from`, if there is one.
  result<void> add(const chat_record& record, const std::vector<protocol::turn_node>& turns = {});
  result<chat_info> find(const std::string& id_prefix, const chat_filter& filter);
  result<std::vector<chat_info>> list(const chat_filter& filter, const std::string& words = {});

  result<opened_chat> open(const std::string& id);

  /// The remembered answers. `folder` identifies a project, and fits no other that takes its path.
  result<std::vector<permission_rule>> rules_of(const std::string& folder);
  result<void> add_rule(const std::string& folder, const permission_rule& rule);
  result<void> forget_rule(const std::string& folder, std::uint64_t number);

  // The rest require the chat's claim, which `open` takes.
  result<void> append(const transcript_changes& changes);
  result<std::vector<stored_event>> read(const std::string& id, std::uint64_t after);
  /// The last batch of events before that one, oldest first and without previews.
  result<std::vector<stored_event>> read_earlier(const std::string& id, std::uint64_t before);
  result<json_text> last_message_of(const std::string& id, std::uint64_t turn);
  /// Those turns as text for a model. They are given the newest first, and the oldest are left out
  /// if there is too much.
  result<std::string> history_of(const chat_record& record,
                                 const std::vector<std::uint64_t>& turns);
  /// The chat's engine must have ended. Also finishes what earlier removals had to leave.
  result<void> remove(const chat_record& record);

 private:
  using access = store::access;

  result<void> use(access how, const std::function<void(database&)>& work);
  result<std::vector<chat_record>> select(const std::string& condition, const std::string& value,
                                          const chat_filter& filter = {});
  static std::vector<protocol::turn_node> load_turns(database& db, const chat_record& record);
  static void save_turn(database& db, const std::string& id, const protocol::turn_node& node);
  void note_engine_session(database& db, const chat_record& record,
                           const engine_session_name& name) const;
  result<void> delete_unused_events();
  result<void> delete_unused_engine_sessions();
  chat_info as_seen_now(chat_record record) const;

  const std::shared_ptr<store> file_;
  std::unique_ptr<database> memory_;
  std::optional<engine_session_files> session_files_;
};

error no_such_chat(const std::string& id);

}  // namespace troupe::transports
