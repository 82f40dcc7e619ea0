#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "actors/caf/actor.hpp"
#include "actors/chat/interfaces.hpp"
#include "protocol/chat/turn_sanitizer.hpp"

namespace troupe::actors {

/// The chat stream actor, in three parts: `conversation_turns.cpp` runs turns and stores their
/// events, `conversation_engine.cpp` gets, hears and ends the engine, and
/// `conversation_commands.cpp` answers the desk. Nobody hears of an event before it is in the
/// store.
class conversation_state final : public actor_state<conversation_actor> {
 public:
  conversation_state(pointer actor, std::shared_ptr<chat_services> io, chat_manager_actor manager,
                     std::string id, std::optional<error> interruption);
  ~conversation_state() { demonitor(manager_); }

  void on(chat_order& order);
  void on(engine_report& report);
  void on(engine_stopped& /*notice*/) { has_engine_runner_ = false; }
  void on(engine_decision& granted);
  static void on(store_done& done) { done.then(); }
  void on(close_chat& order);
  void on_down(const caf::actor_addr& who, const std::string& fault);

  void after_message();
  time_point deadline() const { return idle_until_; }
  void on_deadline();

 private:
  using ticket = std::uint64_t;
  using stored_event = transports::stored_event;

  enum class phase : std::uint8_t { opening, open, failed };

  struct queued_turn {
    user_message message;
    engine_task task;
    std::size_t bytes = 0;
    /// If set, the turn ends with this as soon as it begins.
    std::optional<error> refusal;
  };

  struct running_turn {
    time_point began;
    protocol::turn_sanitizer sanitizer;
    /// Whether the manager has let the turn have an engine.
    bool may_run = false;
    bool is_with_engine = false;
    bool is_cancelled = false;
    /// From when the prompt is stored until the desk lets the turn run.
    std::optional<engine_task> task;
  };

  void on_opened(transports::opened_chat opened, const std::optional<error>& interruption);
  void begin_turn();
  void send_to_engine();
  void note_engine_session(const std::string& session);
  void report_demand();
  void add_message(chat_message message);
  void publish(std::vector<chat_message> messages);
  void abort_turn(error cause);
  void refuse_queued(const error& cause);
  void stop_engine();
  void save();
  void on_saved(const transports::transcript_changes& saved);
  void fail(error cause);
  bool has_unsaved() const { return is_changed_ || !after_save_.empty(); }

  result<void> check_limits(const chat_command& command) const;
  void remove_from_store();
  void serve(ticket asker, chat_op::send_prompt& what, chat_origin& from);
  void serve(ticket asker, chat_op::await_turn& what);
  void serve(ticket asker, chat_op::read_events& what);
  void serve(ticket asker, chat_op::fork& what);
  void serve(ticket asker, chat_op::answer& what);
  void serve(ticket asker, chat_op::cancel& what);
  void serve(ticket asker, chat_op::await_idle& what);
  void serve(ticket asker, chat_op::remove& what);
  void serve(ticket asker, chat_op::withdraw& what);
  void answer_waiters();
  void reply(ticket asker, chat_outcome outcome = {}) const;

  /// Runs `work` on the store's thread, and then `then` here, with its value. A failure is final.
  template <class Work, class Then>
  void with_store(Work work, Then then) {
    ++store_jobs_;
    io_->with_transcripts([this, me = self(), work, then](transports::transcripts& all) {
      send_anonymously(me, store_done{[this, then, outcome = work(all)]() mutable {
                         --store_jobs_;
                         if (!outcome) return fail(outcome.error());
                         if (phase_ != phase::failed) then(outcome);
                       }});
    });
  }

  const std::shared_ptr<chat_services> io_;
  const chat_manager_actor manager_;
  const std::string id_;
  phase phase_ = phase::opening;
  std::vector<chat_order> postponed_;
  std::optional<error> closing_;
  bool has_reported_idle_ = false;
  std::shared_ptr<void> claim_;

  /// With what is yet to be stored.
  transports::chat_record record_;
  std::optional<running_turn> turn_;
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

  /// As of the last write.
  std::uint64_t stored_sequence_ = 0;
  std::uint64_t stored_results_ = 0;
  /// The newest stored events, so that a subscriber that keeps up needs no read.
  std::deque<stored_event> recent_;
  std::size_t recent_bytes_ = 0;

  /// Those whose prompt is not stored yet, and the one who waits for the engine to end.
  std::set<ticket> senders_;
  std::optional<ticket> remover_;
  /// What each waits to pass: a sequence number, or a turn.
  std::map<ticket, std::uint64_t> readers_;
  std::map<ticket, std::uint64_t> turn_waiters_;
  std::map<ticket, std::uint64_t> idle_waiters_;
};

}  // namespace troupe::actors
