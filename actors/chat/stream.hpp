#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "actors/chat/interfaces.hpp"
#include "actors/caf/actor.hpp"
#include "protocol/chat/turn_ledger.hpp"

namespace troupe::actors {

/// The chat stream actor, in three parts: `stream_turns.cpp` runs turns and stores their events,
/// `stream_engine.cpp` gets, hears and ends the engine, and `stream_requests.cpp` answers the desk.
/// Nobody hears of an event before it is in the store.
class stream_state final : public actor_state<chat_stream_actor> {
 public:
  stream_state(pointer actor, std::shared_ptr<chat_services> outside, chat_desk_actor desk,
               std::string id, std::optional<error> interruption);
  ~stream_state() { demonitor(desk_); }

  void on(chat_order& order);
  void on(engine_report& report);
  void on(engine_verdict& verdict);
  static void on(store_done& done) { done.then(); }
  void on(close_chat& order);
  void on_down(const caf::actor_addr& who, const std::string& fault);

  void settle();
  time_point deadline() const { return idle_until_; }
  void on_time();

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
    protocol::turn_ledger ledger;
    bool is_with_engine = false;
    bool is_cancelled = false;
    /// From when the prompt is stored until the desk lets the turn run.
    std::optional<engine_task> task;
  };

  void adopt(transports::opened_chat opened, const std::optional<error>& interruption);
  void begin_turn();
  void hand_over();
  void note_engine_session(const std::string& session);
  void report_demand();
  void take(chat_message message);
  void publish(std::vector<chat_message> messages);
  void cut_off(error cause);
  void refuse_queued(const error& cause);
  void dismiss_engine();
  void save();
  void on_saved(const transports::transcript_changes& saved);
  void fail(error cause);
  bool has_unsaved() const { return is_changed_ || !after_save_.empty(); }

  result<void> check_limits(const chat_wish& wish) const;
  void remove_once_engine_is_gone();
  void serve(ticket asker, wish::send& what, chat_place& from);
  void serve(ticket asker, wish::await& what);
  void serve(ticket asker, wish::read& what);
  void serve(ticket asker, wish::fork& what);
  void serve(ticket asker, wish::answer& what);
  void serve(ticket asker, wish::cancel& what);
  void serve(ticket asker, wish::settle& what);
  void serve(ticket asker, wish::remove& what);
  void serve(ticket asker, wish::withdraw& what);
  void answer_waiters();
  void reply(ticket asker, chat_outcome outcome = {}) const;

  /// Runs `work` on the store's thread, and then `then` here, with its value. A failure is final.
  template <class Work, class Then>
  void with_store(Work work, Then then) {
    ++store_jobs_;
    outside_->with_transcripts([this, me = self(), work, then](transports::transcripts& all) {
      post(me, store_done{[this, then, outcome = work(all)]() mutable {
             --store_jobs_;
             if (!outcome) return fail(outcome.error());
             if (phase_ != phase::failed) then(outcome);
           }});
    });
  }

  const std::shared_ptr<chat_services> outside_;
  const chat_desk_actor desk_;
  const std::string id_;
  phase phase_ = phase::opening;
  std::vector<chat_order> postponed_;
  std::optional<error> closing_;
  bool has_said_resting_ = false;
  std::shared_ptr<void> claim_;

  /// With what is yet to be stored.
  transports::chat_record record_;
  std::optional<running_turn> turn_;
  std::deque<queued_turn> queue_;
  chat_engine_actor engine_;
  /// Those that were dismissed and have not ended yet.
  std::set<caf::actor_addr> ending_engines_;
  protocol::engine_demand reported_demand_;
  /// The last turn that an engine may have got.
  std::uint64_t sent_turn_ = 0;
  std::string engine_session_;
  milliseconds idle_timeout_ = engine_terms{}.idle_timeout;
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
  std::map<ticket, std::uint64_t> waiters_;
  std::map<ticket, std::uint64_t> settlers_;
};

}  // namespace troupe::actors
