#pragma once

#include <deque>
#include <optional>
#include <set>

#include "actors/chat/request_table.hpp"
#include "protocol/chat/turn_sanitizer.hpp"

namespace troupe::actors {

/// The state of a conversation actor, which owns one open chat. `conversation_turns.cpp` runs the
/// turns and stores their events, `conversation_engine.cpp` starts, hears and stops the engine, and
/// `conversation_commands.cpp` answers clients, apart from what `conversation_reads.cpp`,
/// `conversation_checkpoints.cpp` and `conversation_options.cpp` do. No client hears of an event
/// before it is stored.
class conversation_state final : public actor_state<conversation_actor> {
 public:
  conversation_state(pointer actor, std::shared_ptr<chat_io> io, chat_manager_actor manager,
                     std::string id, std::optional<error> interruption);
  ~conversation_state();

  void on(delegated_command& delegated, promise<chat_value> reply);
  void on(requests_withdrawn& range) { requests_.withdraw(range); }
  void on(engine_report& report);
  void on(engine_stopped& /*notice*/);
  void on(engine_decision& granted);
  static void on(io_done& done) { done.then(); }
  void on(close_chat& message);
  void on_down(const caf::actor_addr& who, const std::string& fault);

  void after_message();
  time_point deadline() const { return idle_until_; }
  void on_deadline();

 private:
  using stored_event = transports::stored_event;

  enum class phase : std::uint8_t { opening, open, failed };

  struct queued_turn {
    user_message message;
    engine_task task;
    std::size_t bytes = 0;
    /// If set, the turn ends with this as soon as it begins.
    std::optional<error> refusal;
    /// Empty unless the prompt has an id.
    std::string prompt_hash;
    std::string author;
  };

  struct running_turn {
    time_point began;
    protocol::turn_sanitizer sanitizer;
    /// Whether the manager has let the turn have an engine.
    bool may_run = false;
    bool is_with_engine = false;
    bool is_cancelled = false;
    /// Is set from when the prompt is stored until it is sent to the engine.
    std::optional<engine_task> task;
    /// The project's remembered answers.
    std::vector<permission_rule> rules;
  };

  void on_opened(transports::opened_chat opened, const std::optional<error>& interruption);
  void begin_turn();
  void load_for_engine(engine_task task);
  protocol::turn_node& edit_turn(std::uint64_t turn);
  void send_to_engine();
  void on_engine_state(std::string state);
  bool allow_by_rule(const chat_message& message);
  void note_engine_session(const std::string& session);
  void report_demand();
  void add_message(chat_message message);
  void publish(std::vector<chat_message> messages);
  void append_event(chat_message message, std::uint64_t turn);
  void abort_turn(error cause);
  void refuse_queued(const error& cause);
  void stop_engine();
  void save();
  void on_saved(const transports::transcript_changes& saved);
  void fail(const error& cause);
  bool has_unsaved() const { return is_changed_ || !after_save_.empty(); }

  result<void> check_limits(const chat_command& command) const;
  void remove_from_store();
  void serve(delegated_command& delegated);
  void serve(const request_key& key, chat_op::send_prompt& what, chat_origin& from);
  void serve(const request_key& key, chat_op::await_turn what);
  void serve(const request_key& key, chat_op::unqueue what);
  void serve(const request_key& key, chat_op::stop_engine what);
  void serve(const request_key& key, chat_op::fork what);
  void serve(const request_key& key, chat_op::answer& what, const chat_origin& from);
  void serve(const request_key& key, chat_op::cancel what);
  void serve(const request_key& key, chat_op::await_idle what);
  void serve(const request_key& key, chat_op::remove what);
  void answer_after_turn(const request_key& key, std::uint64_t turn);
  std::optional<result<std::uint64_t>> find_prompt(const std::string& id,
                                                   const std::string& hash) const;
  void remember(const chat_request& request, remember_scope scope);

  void serve(const request_key& key, chat_op::read_events what);
  void serve(const request_key& key, chat_op::read_earlier what);
  void serve(const request_key& key, chat_op::read_status what);

  void serve(const request_key& key, chat_op::list_checkpoints what);
  void serve(const request_key& key, chat_op::diff what);
  void serve(const request_key& key, const chat_op::restore& what, const chat_origin& from);
  /// Makes the next prompt go on from `state`, or with an empty one from the transcript.
  void branch_from(std::string state);
  transports::checkpointed_chat checkpointed() const { return {id_, record_.info.project_dir}; }

  void serve(const request_key& key, const chat_op::configure& what, const chat_origin& from);
  void apply_changes(const chat_changes& changes);
  bool run_own_command(const chat_prompt& prompt);

  /// Whether an operation that belongs between turns has to wait.
  bool is_busy() const { return turn_ || !queue_.empty() || is_held_; }

  /// Returns a function that any thread can call, once, to have `then` run in this actor. The actor
  /// does not end before that.
  chat_io::reply resume_with(std::function<void(chat_outcome)> then);
  /// The same, and no turn begins until then.
  chat_io::reply hold_turns_until(std::function<void(chat_outcome)> then);

  /// Runs `work` on the store's thread, and then `then` in this actor with its value. If `work`
  /// fails, so does the conversation.
  template <class Work, class Then>
  void with_store(Work work, Then then) {
    ++store_jobs_;
    io_->with_transcripts([this, me = self(), work, then](transports::transcripts& all) {
      send_anonymously(me, io_done{[this, then, outcome = work(all)]() mutable {
                         --store_jobs_;
                         if (!outcome) return fail(outcome.error());
                         if (phase_ != phase::failed) then(outcome);
                       }});
    });
  }

  const std::shared_ptr<chat_io> io_;
  const chat_manager_actor manager_;
  const std::string id_;
  phase phase_ = phase::opening;
  std::optional<error> failure_;
  std::optional<error> closing_;
  bool has_reported_idle_ = false;
  /// Keeps other processes from opening the chat.
  std::shared_ptr<void> claim_;

  /// Includes the changes that are not stored yet.
  transports::chat_record record_;
  std::vector<protocol::turn_node> nodes_;
  std::optional<running_turn> turn_;
  /// Is set while a restore, a fork or a change of the account is on its way.
  bool is_held_ = false;
  std::deque<queued_turn> queue_;
  chat_engine_actor engine_;
  /// Stays true after `engine_` was stopped, until its process has ended. Until then the process
  /// may write to the engine's copy of the conversation, so no other engine starts.
  bool has_engine_runner_ = false;
  protocol::engine_demand reported_demand_;
  /// The last turn that an engine may have got.
  std::uint64_t sent_turn_ = 0;
  std::string engine_session_;
  milliseconds idle_timeout_ = engine_policy{}.idle_timeout;
  time_point idle_until_ = never;

  transports::transcript_changes unsaved_;
  std::size_t unsaved_bytes_ = 0;
  std::vector<std::function<void()>> after_save_;
  bool is_changed_ = false;
  bool is_saving_ = false;
  std::size_t store_jobs_ = 0;

  /// The last event and the number of finished turns, as of the last write.
  std::uint64_t stored_sequence_ = 0;
  std::uint64_t stored_results_ = 0;
  /// The chat's row in a list of chats, as the manager last heard of it.
  std::string listed_as_;
  /// The newest stored events, so that a subscriber that keeps up needs no read.
  std::deque<stored_event> recent_;
  std::size_t recent_bytes_ = 0;

  /// A request that waits for an event or a turn is deferred until the next write to the store.
  chat_request_table requests_;
  std::uint64_t requests_received_ = 0;
  /// The requests that came before the transcript was open.
  std::vector<delegated_command> postponed_;
  /// The requests whose prompt is not stored yet.
  std::set<request_key> unsaved_prompts_;
  /// The request to remove the chat, while it waits for the engine's process to end.
  std::optional<request_key> remover_;
};

}  // namespace troupe::actors
