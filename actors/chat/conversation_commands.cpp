// How a conversation answers the operations of `commands.hpp`.

#include "actors/chat/conversation.hpp"
#include "actors/runtime/values.hpp"
#include "protocol/chat/elicitation.hpp"
#include "protocol/chat/permission_rules.hpp"
#include "protocol/chat/records.hpp"
#include "protocol/chat/values.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/digest.hpp"
#include "protocol/text/text.hpp"
#include "protocol/tools/names.hpp"

namespace troupe::actors {
namespace {

constexpr std::size_t most_queued_prompts = 64;
constexpr std::size_t most_queued_bytes = std::size_t{128} << 20;

/// A waiting prompt as it is stored. With its id, it is recognised if it is sent again after a
/// crash.
json_text with_prompt_id(const json_text& message, const std::string& id, const std::string& hash) {
  const auto added =
      protocol::object_writer{}.string("prompt_id", id).string("prompt_hash", hash).str();
  return protocol::unchecked_json(
      added.substr(0, added.size() - 1).append(",").append(message.text().substr(1)));
}

}  // namespace

void conversation_state::on(delegated_command& delegated, promise<chat_value> reply) {
  ++requests_received_;
  has_reported_idle_ = false;
  if (failure_) return reply.deliver(*failure_);
  // The command keeps its copy, so that it counts while it is postponed even if it is withdrawn.
  requests_.open.emplace(delegated.key,
                         chat_request_table::entry{std::move(reply), delegated.counter});
  serve(delegated);
}

void conversation_state::serve(delegated_command& delegated) {
  if (phase_ == phase::opening) return postponed_.push_back(std::move(delegated));
  const auto& key = delegated.key;
  auto& command = delegated.command;
  if (const auto allowed = check_limits(command); !allowed)
    return requests_.answer(key, allowed.error());
  std::visit(
      [&](auto& what) {
        if constexpr (requires { this->serve(key, what); }) serve(key, what);
        if constexpr (requires { this->serve(key, what, command.from); })
          serve(key, what, command.from);
      },
      command.what);
}

result<void> conversation_state::check_limits(const chat_command& command) const {
  if (!io_->filter_for(command).admits(record_)) return transports::no_such_chat(id_);
  const auto* restore = std::get_if<chat_op::restore>(&command.what);
  if (restore != nullptr && restore->how.part == restore_part::files && !record_.owner.empty())
    return error{errc::denied, "a chat that a token with `allow` has started has no checkpoints"};
  const bool uses_tools = std::holds_alternative<chat_op::send_prompt>(command.what) ||
                          std::holds_alternative<chat_op::answer>(command.what);
  if (uses_tools && login_owner_named(record_.owner) != 0 && command.limited.owner != record_.owner)
    return error{errc::denied,
                 "this chat has the logins of the person who started it, so only they can use it"};
  if (command.limited.owner.empty() || !uses_tools) return {};
  // The token may have been narrowed since, or another token of that name started the chat.
  for (const auto& pattern : record_.info.options.allow) {
    const auto covers = [&](const std::string& own) {
      return own == pattern ||
             (own.find('?') == std::string::npos && protocol::matches_pattern(own, pattern));
    };
    if (std::ranges::none_of(command.limited.allow, covers))
      return error{errc::denied, "this chat has the tools " + protocol::escape_line(pattern) +
                                     ", which this token does not allow; start a new chat"};
  }
  return {};
}

void conversation_state::serve(const request_key& key, chat_op::send_prompt& what,
                               chat_origin& from) {
  // Otherwise the chat would get another project's servers, or its variables.
  const auto own = io_->project().empty() ? from.project : io_->project();
  if (!own.empty() && own != record_.info.project_dir)
    return requests_.answer(
        key, error{errc::usage, "this chat goes on only in its own project, " +
                                    protocol::escape_line(record_.info.project_dir)});
  if (const auto checked = protocol::check_prompt(what.prompt); !checked)
    return requests_.answer(key, checked.error());
  auto message = protocol::message_of(what.prompt);
  auto author = from.author;
  auto text = to_json({.session_id = id_, .body = message, .author = author});
  const auto answer_once_stored = [&](std::uint64_t turn) {
    unsaved_prompts_.insert(key);
    after_save_.emplace_back([this, key, turn] {
      unsaved_prompts_.erase(key);
      requests_.answer(key, chat_value{turn});
    });
  };
  auto hash = what.prompt.id.empty() ? "" : protocol::sha256_hex(text.text());
  if (const auto known = find_prompt(what.prompt.id, hash))
    return *known ? answer_once_stored(**known) : requests_.answer(key, known->error());
  auto bytes = text.text().size();
  for (const auto& waiting : queue_) bytes += waiting.bytes;
  if (queue_.size() >= most_queued_prompts || bytes > most_queued_bytes)
    return requests_.answer(
        key, error{errc::limit, "at most " + std::to_string(most_queued_prompts) + " prompts, of " +
                                    protocol::describe_bytes(most_queued_bytes) +
                                    " in all, can wait for their turn"});
  if (record_.info.title.empty()) record_.info.title = protocol::title_of(what.prompt);
  const bool waits = is_busy();
  if (waits) text = with_prompt_id(text, what.prompt.id, hash);
  queue_.push_back({.message = std::move(message),
                    .task = {{.from = std::move(from)}, std::move(what.prompt)},
                    .bytes = text.text().size(),
                    .prompt_hash = std::move(hash),
                    .author = std::move(author)});
  const std::uint64_t turn = record_.info.turns + queue_.size();
  if (waits) unsaved_.prompts.push_back({0, turn, std::move(text)});
  answer_once_stored(turn);
}

/// The turn of the prompt that was sent with this id before, if there is one.
std::optional<result<std::uint64_t>> conversation_state::find_prompt(
    const std::string& id, const std::string& hash) const {
  if (id.empty()) return std::nullopt;
  const auto if_same = [&](std::uint64_t turn, const std::string& known) -> result<std::uint64_t> {
    if (known == hash) return turn;
    return error{errc::usage, "turn " + std::to_string(turn) + " has another prompt with this id"};
  };
  for (const auto& node : nodes_)
    if (node.prompt_id == id) return if_same(node.turn, node.prompt_hash);
  for (auto turn = record_.info.turns + 1; const auto& waiting : queue_) {
    if (waiting.task.prompt.id == id) return if_same(turn, waiting.prompt_hash);
    ++turn;
  }
  return std::nullopt;
}

void conversation_state::serve(const request_key& key, chat_op::await_turn what) {
  if (what.turn == 0 || what.turn > record_.info.turns + queue_.size())
    return requests_.answer(
        key, error{errc::usage, "the chat has no turn " + std::to_string(what.turn)});
  if (what.turn > stored_results_)
    return requests_.defer(key, [this, key, what] { serve(key, what); });
  with_store([chat = id_, turn = what.turn](
                 transports::transcripts& all) { return all.last_message_of(chat, turn); },
             [this, key](result<json_text>& found) { requests_.answer(key, chat_value{*found}); });
}

void conversation_state::serve(const request_key& key, chat_op::fork /*what*/) {
  after_save_.emplace_back([this, key] {
    if (is_busy() || stored_sequence_ != record_.info.last_sequence)
      return requests_.answer(key, error{errc::usage, "a chat can be forked only between turns"});
    auto copy = record_;
    copy.info.forked_from = std::exchange(copy.info.id, io_->new_id());
    copy.info.updated = io_->wall_clock();
    copy.info.queued = 0;
    copy.shares_engine_state = true;
    copy.info.cost_usd = 0;
    copy.info.cost_known = true;
    auto nodes = nodes_;
    for (auto& node : nodes) node.prompt_id.clear();
    const auto copy_checkpoints = [chat = checkpointed(),
                                   info = copy.info](const transports::checkpoint_store& store) {
      // The fork can do without them, and then says that its earlier turns have none.
      store.copy(chat, info.id);
      return chat_value{info};
    };
    const auto done = hold_turns_until([this, key](chat_outcome outcome) {
      send(manager_, chat_changed{});
      requests_.answer(key, std::move(outcome));
    });
    io_->with_transcripts(
        [io = io_, copy, nodes, copy_checkpoints, done](transports::transcripts& all) {
          const auto added = all.add(copy, nodes);
          added ? io->with_checkpoints(copy_checkpoints, done) : done(added.error());
        });
  });
}

void conversation_state::serve(const request_key& key, chat_op::answer& what,
                               const chat_origin& from) {
  const auto* open = turn_ ? turn_->sanitizer.open_request(what.request) : nullptr;
  if (open == nullptr)
    return requests_.answer(
        key, error{errc::usage, "no request \"" + protocol::escape_line(what.request) +
                                    "\" waits for an answer"});
  if (what.answer.allow && what.answer.answers.size() != open->questions.size())
    return requests_.answer(
        key, error{errc::usage, "this request has " + std::to_string(open->questions.size()) +
                                    " questions, and each needs one list of answers"});
  const bool is_elicitation = open->tool_name == protocol::elicitation_tool_name;
  if (is_elicitation)
    if (const auto fits = protocol::elicitation_result(*open, what.answer); !fits)
      return requests_.answer(key, fits.error());
  if (what.answer.allow && !record_.owner.empty() && open->questions.empty() && !is_elicitation &&
      !open->tool_name.starts_with("mcp__"))
    return requests_.answer(key,
                            error{errc::denied,
                                  "a chat that a token with `allow` has started can use only MCP "
                                  "tools, so this request can only be denied"});
  if (what.answer.allow) remember(*open, what.answer.remember);
  // The engine leaves plan mode by itself once its plan is accepted.
  if (auto& mode = record_.info.options.mode;
      what.answer.allow && open->tool_name == "ExitPlanMode" && mode == chat_mode::plan)
    mode = chat_mode::ask;
  request_closed closed{what.request};
  if (!from.author.empty()) closed.allowed = what.answer.allow;
  send(engine_, engine_command{record_.info.turns, std::pair{*open, std::move(what.answer)}});
  add_message({.body = std::move(closed), .author = from.author});
  after_save_.emplace_back([this, key] { requests_.answer(key); });
}

/// A token with `allow` must not be able to make rules for other people's chats.
void conversation_state::remember(const chat_request& request, remember_scope scope) {
  if (scope == remember_scope::nothing || !record_.owner.empty() ||
      !protocol::can_be_remembered(request))
    return;
  with_store(
      [io = io_, project = record_.info.project_dir,
       rule = turn_->rules.emplace_back(protocol::rule_for(request, scope))](
          transports::transcripts& all) {
        return all.add_rule(io->folder_identity(project), rule);
      },
      [](const result<void>&) {});
}

void conversation_state::serve(const request_key& key, chat_op::cancel /*what*/) {
  const error cause{errc::cancelled, "cancelled"};
  refuse_queued(cause);
  if (turn_ && !turn_->is_with_engine) abort_turn(cause);
  if (turn_ && !std::exchange(turn_->is_cancelled, true))
    send(engine_, engine_command{record_.info.turns, chat_op::cancel{}});
  serve(key, chat_op::await_idle{});
}

void conversation_state::serve(const request_key& key, chat_op::unqueue what) {
  if (what.turn <= record_.info.turns || what.turn > record_.info.turns + queue_.size())
    return requests_.answer(key, error{errc::usage, "that prompt no longer waits for its turn"});
  queue_[what.turn - record_.info.turns - 1].refusal = error{errc::cancelled, "cancelled"};
  send(manager_, chat_changed{});
  requests_.answer(key);
}

void conversation_state::serve(const request_key& key, chat_op::stop_engine what) {
  if (turn_ || !queue_.empty())
    return requests_.answer(
        key, error{errc::usage, "the chat \"" + protocol::escape_line(record_.info.title) +
                                    "\" is in the middle of a turn"});
  stop_engine();
  if (!has_engine_runner_) return requests_.answer(key);
  requests_.defer(key, [this, key, what] { serve(key, what); });
}

void conversation_state::serve(const request_key& key, chat_op::await_idle /*what*/) {
  answer_after_turn(key, record_.info.turns + queue_.size());
}

void conversation_state::answer_after_turn(const request_key& key, std::uint64_t turn) {
  if (turn <= stored_results_) return requests_.answer(key);
  requests_.defer(key, [this, key, turn] { answer_after_turn(key, turn); });
}

void conversation_state::serve(const request_key& key, chat_op::remove /*what*/) {
  stop_engine();
  turn_.reset();
  // Nothing more is written, and later requests wait until they can be told that the chat is gone.
  phase_ = phase::opening;
  sent_turn_ = 0;
  remover_ = key;
}

void conversation_state::remove_from_store() {
  const auto done = [this, key = std::exchange(remover_, {}).value()](chat_outcome cleared) {
    if (!cleared)
      cleared = error{
          cleared.error().code,
          "chat " + id_ + " was removed, but not its checkpoints: " + cleared.error().message};
    requests_.answer(key, std::move(cleared));
    fail({errc::unknown_chat, "chat " + id_ + " was removed"});
  };
  // The transcript goes first, because that frees space on a full disk.
  with_store([chat = record_](transports::transcripts& all) { return all.remove(chat); },
             [this, done](const result<void>&) {
               io_->with_checkpoints(
                   [chat = checkpointed()](const transports::checkpoint_store& store) {
                     return as_outcome(store.remove(chat));
                   },
                   resume_with(done));
             });
}

}  // namespace troupe::actors
