// A chat's turns, from the queue to the engine, and their events on the way to the store.

#include "actors/chat/conversation.hpp"
#include "protocol/chat/records.hpp"
#include "protocol/chat/values.hpp"
#include "protocol/text/utf8.hpp"

namespace troupe::actors {
namespace {

constexpr std::size_t most_recent_bytes = std::size_t{256} << 10;

}  // namespace

conversation_actor spawn_conversation(caf::actor_system& system, std::shared_ptr<chat_io> io,
                                      chat_manager_actor manager, std::string id,
                                      std::optional<error> interruption) {
  return spawn_actor<conversation_state>(system, std::move(io), std::move(manager), std::move(id),
                                         std::move(interruption));
}

conversation_state::conversation_state(pointer actor, std::shared_ptr<chat_io> io,
                                       chat_manager_actor manager, std::string id,
                                       std::optional<error> interruption)
    : actor_state(actor), io_(std::move(io)), manager_(std::move(manager)), id_(std::move(id)) {
  monitor(manager_);
  with_store(
      [chat = id_](transports::transcripts& all) { return all.open(chat); },
      [this, interruption = std::move(interruption)](result<transports::opened_chat>& opened) {
        on_opened(std::move(*opened), interruption);
      });
}

/// Requests are still open here only if this actor has thrown.
conversation_state::~conversation_state() {
  requests_.answer_all({errc::server_error, "the chat has failed", delivery::may_have_run});
  demonitor(manager_);
}

/// The turns that a dead process has left are ended with an error. They are never run, because
/// their sender may no longer expect that.
void conversation_state::on_opened(transports::opened_chat opened,
                                   const std::optional<error>& interruption) {
  phase_ = phase::open;
  claim_ = std::move(opened.claim);
  record_ = std::move(opened.record);
  nodes_ = std::move(opened.turns);
  // A turn from an older store has no row. The chat's own state is that of its last turn.
  if (!nodes_.empty() && nodes_.back().account.empty()) {
    nodes_.back().engine_state = record_.engine_state;
    nodes_.back().account = record_.info.options.account;
    unsaved_.turns.try_emplace(nodes_.size());
  }
  stored_sequence_ = record_.info.last_sequence;
  stored_results_ = record_.info.turns - (opened.unfinished.empty() ? 0 : 1);
  sent_turn_ = record_.info.turns;
  if (!opened.unfinished.empty()) turn_.emplace(running_turn{now()});
  for (const auto& stored : opened.unfinished)
    if (auto message = parse_chat_message(stored.message))
      turn_->sanitizer.admit(std::move(*message));
  abort_turn(interruption.value_or(
      error{errc::connection_lost, "Troupe ended during this turn", delivery::may_have_run}));
  for (const auto& prompt : opened.prompts) {
    const auto queued = parse_chat_message(prompt.message).value();
    const protocol::json_view stored{prompt.message};
    queue_.push_back({.message = std::get<user_message>(queued.body),
                      .prompt_hash = stored["prompt_hash"].string().value_or(""),
                      .author = queued.author});
    queue_.back().task.prompt.id = stored["prompt_id"].string().value_or("");
  }
  refuse_queued(
      interruption.value_or(error{errc::cancelled, "Troupe ended before this turn began"}));
  for (auto& delegated : std::exchange(postponed_, {})) serve(delegated);
}

void conversation_state::begin_turn() {
  auto next = std::move(queue_.front());
  queue_.pop_front();
  auto& info = record_.info;
  const auto& prompt = next.task.prompt;
  nodes_.push_back({.turn = ++info.turns,
                    .parent = info.head,
                    .title = protocol::title_of(prompt),
                    .prompt_id = prompt.id,
                    .prompt_hash = std::move(next.prompt_hash),
                    .engine_state = record_.engine_state,
                    .account = info.options.account});
  edit_turn(info.head = info.turns);
  turn_.emplace(running_turn{now()});
  idle_until_ = never;
  add_message({.body = std::move(next.message), .author = std::move(next.author)});
  if (next.refusal) return abort_turn(*next.refusal);
  if (run_own_command(prompt)) return;
  after_save_.emplace_back([this, turn = info.turns, task = std::move(next.task)]() mutable {
    if (turn_ && turn == record_.info.turns) load_for_engine(std::move(task));
  });
}

/// Reads the project's rules for each turn, as another chat may have changed them.
void conversation_state::load_for_engine(engine_task task) {
  using loaded = std::pair<std::vector<permission_rule>, std::string>;
  std::vector<std::uint64_t> branch;
  if (record_.shares_engine_state) branch = protocol::branch_to(nodes_, nodes_.back().parent);
  with_store(
      [io = io_, chat = record_, branch](transports::transcripts& all) -> result<loaded> {
        auto rules = all.rules_of(io->folder_identity(chat.info.project_dir));
        if (!rules) return rules.error();
        auto history = branch.empty() ? std::string{} : all.history_of(chat, branch);
        if (!history) return history.error();
        return loaded{std::move(*rules), std::move(*history)};
      },
      [this, turn = record_.info.turns,
       waiting = std::make_shared<engine_task>(std::move(task))](result<loaded>& found) {
        if (!turn_ || turn != record_.info.turns) return;
        if (record_.owner.empty()) turn_->rules = std::move(found->first);
        waiting->setup.history = std::move(found->second);
        turn_->task = std::move(*waiting);
      });
}

protocol::turn_node& conversation_state::edit_turn(std::uint64_t turn) {
  is_changed_ = true;
  unsaved_.turns.try_emplace(turn);
  return nodes_.at(turn - 1);
}

chat_io::reply conversation_state::resume_with(std::function<void(chat_outcome)> then) {
  ++store_jobs_;
  return [this, me = self(), then = std::move(then)](chat_outcome outcome) {
    send_anonymously(me, io_done{[this, then, outcome = std::move(outcome)]() mutable {
                       --store_jobs_;
                       if (phase_ != phase::failed) then(std::move(outcome));
                     }});
  };
}

chat_io::reply conversation_state::hold_turns_until(std::function<void(chat_outcome)> then) {
  is_held_ = true;
  return resume_with([this, then = std::move(then)](chat_outcome outcome) {
    is_held_ = false;
    then(std::move(outcome));
    if (phase_ == phase::open && !is_held_) requests_.retry_deferred();
  });
}

void conversation_state::add_message(chat_message message) {
  if (auto* ended = std::get_if<turn_result>(&message.body)) {
    if (ended->is_error && turn_->is_cancelled)
      protocol::mark_failed(*ended, {errc::cancelled, "cancelled"});
    if (message.parent_tool_use_id.empty() && sent_turn_ == record_.info.turns) {
      edit_turn(sent_turn_).has_run = true;
      // An engine that saves no state has the conversation by now too.
      if (!ended->is_error && record_.engine_state.empty()) record_.shares_engine_state = false;
    }
    if (ended->duration.count() == 0)
      ended->duration = std::chrono::duration_cast<milliseconds>(now() - turn_->began);
  }
  publish(turn_->sanitizer.admit(std::move(message)));
}

void conversation_state::abort_turn(error cause) {
  if (!turn_) return;
  if (sent_turn_ != record_.info.turns) cause.delivery = delivery::not_sent;
  if (cause.delivery == delivery::may_have_run) edit_turn(record_.info.turns).has_run = true;
  publish(turn_->sanitizer.close(cause,
                                 std::chrono::duration_cast<milliseconds>(now() - turn_->began)));
}

void conversation_state::append_event(chat_message message, std::uint64_t turn) {
  auto& info = record_.info;
  if (const auto* ended = std::get_if<turn_result>(&message.body)) {
    info.cost_usd += ended->cost_usd;
    unsaved_.cost_usd += ended->cost_usd;
    if (!ended->cost_known) info.cost_known = unsaved_.cost_known = false;
  }
  message.session_id = id_;
  // A message's uuid is the chat's id, with the sequence number as its last digits.
  message.uuid = id_.substr(0, id_.size() - 8);
  protocol::append_hex(message.uuid, static_cast<char32_t>(info.last_sequence + 1), 8);
  auto text = to_json(message);
  unsaved_bytes_ += text.text().size();
  unsaved_.events.push_back({++info.last_sequence, turn, std::move(text)});
  is_changed_ = true;
}

void conversation_state::publish(std::vector<chat_message> messages) {
  auto& info = record_.info;
  for (auto& message : messages) append_event(std::move(message), info.turns);
  is_changed_ = true;
  info.state = turn_->sanitizer.open_requests().empty() ? chat_state::running : chat_state::waiting;
  if (!turn_->sanitizer.has_ended()) return;
  info.state = chat_state::idle;
  turn_.reset();
  if (engine_) idle_until_ = protocol::expiry(now(), idle_timeout_);
}

void conversation_state::refuse_queued(const error& cause) {
  for (auto& waiting : queue_)
    if (!waiting.refusal) waiting.refusal = cause;
}

void conversation_state::on(close_chat& message) {
  closing_ = std::move(message.cause);
  postponed_.clear();
  stop_engine();
  abort_turn(*closing_);
  refuse_queued(*closing_);
}

/// Whoever opens the chat next finds it as a crash would have left it.
void conversation_state::fail(const error& cause) {
  if (std::exchange(phase_, phase::failed) == phase::failed) return;
  stop_engine();
  turn_.reset();
  failure_ = cause;
  if (sent_turn_ > stored_results_) failure_->delivery = delivery::may_have_run;
  // The manager hears first, so that a client's next request goes to a new conversation actor.
  send(manager_, conversation_idle{id_, requests_received_, failure_});
  for (const auto& key : std::exchange(unsaved_prompts_, {})) requests_.answer(key, cause);
  requests_.answer_all(*failure_);
}

void conversation_state::after_message() {
  if (phase_ == phase::open) {
    while (!turn_ && !queue_.empty() && !is_held_) begin_turn();
    if (turn_ && turn_->may_run && turn_->task) send_to_engine();
    if (has_unsaved() && !is_saving_) save();
  }
  report_demand();
  if (remover_ && !has_engine_runner_ && !is_held_) remove_from_store();
  if (store_jobs_ > 0 || remover_) return;
  if (closing_) {
    requests_.answer_all(*closing_);
    if (has_engine_runner_) return;
    claim_ = nullptr;
    return quit();
  }
  const bool is_idle =
      phase_ == phase::open && !turn_ && !has_engine_runner_ && requests_.open.empty();
  if (!std::exchange(has_reported_idle_, is_idle) && is_idle)
    send(manager_, conversation_idle{id_, requests_received_});
}

/// Only one write runs at a time. The next one takes all that has come in meanwhile.
void conversation_state::save() {
  if (!unsaved_.events.empty()) record_.info.updated = io_->wall_clock();
  unsaved_.record = record_;
  for (auto& [number, node] : unsaved_.turns) node = nodes_[number - 1];
  const auto changes =
      std::make_shared<transports::transcript_changes>(std::exchange(unsaved_, {}));
  unsaved_bytes_ = 0;
  is_changed_ = false;
  is_saving_ = true;
  with_store([changes](transports::transcripts& all) { return all.append(*changes); },
             [this, changes, due = std::exchange(after_save_, {})](const result<void>&) {
               on_saved(*changes);
               for (const auto& next : due) next();
             });
}

void conversation_state::on_saved(const transports::transcript_changes& saved) {
  const auto& info = saved.record.info;
  is_saving_ = false;
  stored_sequence_ = info.last_sequence;
  stored_results_ = info.turns - (info.state == chat_state::idle ? 0 : 1);
  for (const auto& stored : saved.events)
    recent_bytes_ += recent_.emplace_back(stored).message.text().size();
  requests_.retry_deferred();
  auto listed = info;
  listed.last_sequence = 0;
  listed.updated = {};
  listed.queued = queue_.size();
  if (auto row = protocol::write_chat_info(listed); std::exchange(listed_as_, row) != row)
    send(manager_, chat_changed{});
  for (; recent_bytes_ > most_recent_bytes; recent_.pop_front())
    recent_bytes_ -= recent_.front().message.text().size();
}

}  // namespace troupe::actors
