#include "apps/troupe/chat/watching/terminal_chat_controller.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "apps/troupe/chat/slash_commands.hpp"
#include "apps/troupe/output/failure.hpp"
#include "protocol/chat/values.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {

result<std::uint64_t> send_prompt(command_context& current, const chat& target,
                                  chat_prompt prompt) {
  const auto sending = target.send(std::move(prompt));
  sending.then([&loop = current.loop](const auto&) { loop.wake(); });
  const auto waited = current.wait_until([&] { return sending.ready(); }, [] { return "sending"; });
  if (waited || sending.wait_for(std::chrono::seconds{5})) return sending.get();
  return error{errc::cancelled, "gave up on sending the prompt", delivery::may_have_run};
}

terminal_chat_controller::terminal_chat_controller(command_context& current, const chat& followed,
                                                   const chat_info& known, std::uint64_t first_turn)
    : current_(current),
      chat_(followed),
      first_turn_(first_turn),
      history_end_(known.last_sequence),
      was_busy_(known.state != chat_state::idle),
      transcript_(printer_callbacks()),
      events_(current.loop, followed, first_turn > known.turns ? known.last_sequence : 0) {
  if (current.is_interactive())
    prompter_.emplace(current.loop, current.screen, [this](std::string_view typed) {
      return complete_slash_command(typed, engine_commands_);
    });
}

transcript_printer::callbacks terminal_chat_controller::printer_callbacks() {
  auto& screen = current_.screen;
  return {.text = [this](std::string_view text) { print(text); },
          .failure =
              [&screen](const error& why) { screen.note(failure_text(why, screen.err_style())); },
          .look = [&screen] { return screen.out_style(); }};
}

void terminal_chat_controller::print(std::string_view text) {
  if (!held_line_) return current_.screen.print(text);
  const auto whole = held_line_->append(text).rfind('\n') + 1;
  current_.screen.print(std::string_view{*held_line_}.substr(0, whole));
  held_line_->erase(0, whole);
}

result<std::uint64_t> terminal_chat_controller::send(chat_prompt prompt) {
  const auto turn = send_prompt(current_, chat_, std::move(prompt));
  if (!turn) return turn.error();
  own_turns_.insert(*turn);
  // A script would mistake the first result that it reads for that of its own turn.
  if (!prompter_) first_turn_ = *turn;
  return *turn;
}

result<int> terminal_chat_controller::follow(std::uint64_t turn, bool until_typed) {
  awaited_turn_ = turn;
  until_typed = until_typed && prompter_ && current_.screen.err_style().redraw;
  std::optional<raw_terminal_guard> typing;
  const auto is_over = [&] {
    return ended_turn_ >= turn && (!prompter_ || ended_turn_ >= latest_turn_);
  };
  result<void> going;
  for (bool has_looked = false; going && !(has_looked && is_over()); has_looked = true) {
    if (current_.screen.out_failure() != 0) return 1;
    if (current_.loop.interrupted()) {
      going = on_signal();
    } else if (const auto event = events_.take()) {
      take(*event);
    } else if (const auto end = events_.end()) {
      going = *end;
    } else if (!requests_.empty() && sequence_ >= history_end_ && !cancelling_) {
      const auto open = requests_.front();
      typing.reset();
      requests_.erase(requests_.begin());
      going = answer_request(open);
    } else if (!is_over()) {
      if (until_typed && !typing) typing.emplace();
      if (until_typed && !cancelling_ && has_typed_input()) return status_;
      wait_for_events(until_typed && !cancelling_);
    }
  }
  transcript_.end_line();
  cancelling_ = false;
  return going ? result<int>{status_} : going.error();
}

std::optional<std::string> terminal_chat_controller::read_prompt() {
  if (!prompter_) return std::nullopt;
  if (events_.has_events() && !has_typed_input()) return "";
  if (transcript_.is_mid_line()) print("\n");
  current_.screen.clear_activity();
  held_line_.emplace();
  auto text = prompter_->read_prompt([this] { return events_.has_events(); },
                                     [this] {
                                       // The editor runs a posted job above the line that is being
                                       // typed.
                                       if (!events_.end())
                                         current_.loop.post([this] {
                                           while (const auto event = events_.take()) take(*event);
                                         });
                                     });
  current_.loop.run_posted();
  print(std::exchange(held_line_, {}).value());
  return text;
}

void terminal_chat_controller::take(const chat_event& event) {
  const auto& body = event.message.body;
  const bool is_prompt = event.turn > latest_turn_ && std::holds_alternative<user_message>(body);
  sequence_ = event.sequence;
  latest_turn_ = std::max(latest_turn_, event.turn);
  if (const auto* notice = std::get_if<system_message>(&body);
      notice && notice->subtype == "init") {
    engine_commands_.clear();
    for (const auto& [_, name] : protocol::json_view{notice->fields}["slash_commands"].elements())
      engine_commands_.push_back(protocol::string_of(name));
  }
  if (const auto* asked = std::get_if<chat_request>(&body)) {
    requests_.push_back({event.turn, *asked});
  } else if (const auto* closed = std::get_if<request_closed>(&body)) {
    std::erase_if(requests_, [&](const auto& open) { return open.request.id == closed->id; });
  } else if (const auto* result = std::get_if<turn_result>(&body)) {
    ended_turn_ = event.turn;
    if (event.turn >= awaited_turn_) cancelling_ = false;
    if (event.turn == awaited_turn_) status_ = result->is_error ? exit_status(result->code) : 0;
  }
  if (std::max(event.turn, latest_turn_) < first_turn_) return;
  if (event.turn == 0 && event.sequence <= shown_notices_) return;
  if (current_.json)
    current_.screen.print_json(to_json(event.message).text());
  else if (!is_prompt || !own_turns_.contains(event.turn))
    transcript_.show(event.message);
}

error terminal_chat_controller::left() const {
  return {errc::cancelled, "left chat " + chat_.id() + " before its turn ended"};
}

result<void> terminal_chat_controller::on_signal() {
  current_.loop.clear_interrupt();
  const bool only_watches = !prompter_ && own_turns_.empty();
  if (current_.loop.interrupted() || only_watches || std::exchange(cancelling_, true))
    return left();
  // Cancelling would end somebody else's turn, which this process does not even show.
  if (!prompter_ && was_busy_ && latest_turn_ < first_turn_)
    return error{
        errc::cancelled,
        "the prompt still waits behind another turn; to end both, run: troupe chat cancel " +
            chat_.id()};
  // The terminal has echoed ^C.
  if (transcript_.is_mid_line())
    transcript_.end_line();
  else if (current_.screen.err_style().redraw)
    current_.screen.note("\r\x1b[K");
  // The turn's result will show how the cancellation went.
  chat_.cancel();
  current_.questions.cancel_all();
  return {};
}

result<void> terminal_chat_controller::answer_request(const open_request& open) {
  const auto& request = open.request;
  const auto subject = request.tool_name == protocol::elicitation_tool_name ? "a server's question"
                                                                            : request.tool_name;
  transcript_.end_line();
  std::optional<chat_answer> answer;
  if (prompter_) {
    current_.screen.clear_activity();
    answer = prompter_->answer(request, [&] { return events_.will_close(request.id); });
    if (!answer && chat_input_reader::has_hung_up()) return left();
  } else if (own_turns_.contains(open.turn)) {
    answer = chat_answer{.message = "Denied, because nobody is at a terminal to answer."};
    current_.screen.warn("denied " + subject +
                         ", because nobody is at a terminal to answer; with --detach a chat waits "
                         "for `troupe chat attach`");
  } else {
    current_.screen.note("The chat waits for an answer about " + protocol::escape_line(subject) +
                         ". In a terminal, run: troupe chat attach " + chat_.id() + '\n');
  }
  if (!answer) return {};
  const auto sent =
      current_.await(chat_.answer(request.id, std::move(*answer)), [] { return "answering"; });
  if (sent || sent.error().code == errc::cancelled) return {};
  if (sent.error().code != errc::usage) return sent.error();
  // Somebody else has answered first, or the answer does not fit a server's form.
  current_.screen.warn(sent.error().message);
  if (prompter_ && sent.error().message.starts_with("the answer")) requests_.push_back(open);
  return {};
}

void terminal_chat_controller::wait_for_events(bool until_typed) {
  // A spinner or a log line would tear the text apart.
  if (transcript_.is_mid_line()) {
    current_.loop.wait(current_.daemon.check_heartbeat(), until_typed ? STDIN_FILENO : -1);
    return;
  }
  current_.wait_until([&] { return events_.has_events() || (until_typed && has_typed_input()); },
                      [this]() -> std::string {
                        if (cancelling_) return "cancelling; Ctrl-C again leaves";
                        return current_.json ? "running the turn" : transcript_.activity();
                      });
}

}  // namespace troupe::cli
