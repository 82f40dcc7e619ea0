#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "apps/troupe/chat/watching/event_queue.hpp"
#include "apps/troupe/chat/watching/prompter.hpp"
#include "apps/troupe/chat/watching/transcript_printer.hpp"
#include "apps/troupe/session/command_context.hpp"

namespace troupe::cli {

/// Returns the turn's number. A prompt cannot be withdrawn, so this leaves signals to the caller.
result<std::uint64_t> send_prompt(command_context& current, const chat& target, chat_prompt prompt);

/// Prints a chat's turns as they happen, has their requests answered, and turns Ctrl-C into a
/// cancellation. Without a terminal it acts only on the turns that it has sent itself.
class terminal_chat_controller {
 public:
  /// `known` is the chat's state just before this call. Turns before `first_turn` are not printed.
  terminal_chat_controller(command_context& current, const chat& followed, const chat_info& known,
                           std::uint64_t first_turn);

  const std::vector<std::string>& engine_commands() const { return engine_commands_; }

  /// Leaves out the notices between turns up to that event, as a command has shown their news.
  void skip_notices_until(std::uint64_t sequence) { shown_notices_ = sequence; }

  /// Gives the turn's number. The transcript does not repeat the prompt.
  result<std::uint64_t> send(chat_prompt prompt);

  /// Prints until that turn, and any that has begun since, have ended. Returns that turn's exit
  /// status. After an error, the chat goes on without this process if it can.
  /// With `until_typed`, it also returns as soon as the person begins to type.
  result<int> follow(std::uint64_t turn, bool until_typed = false);

  /// Requires a terminal. As `chat_input_reader::read_prompt`; empty if an event comes meanwhile.
  std::optional<std::string> read_prompt();

 private:
  struct open_request {
    std::uint64_t turn;
    chat_request request;
  };

  void take(const chat_event& event);
  error left() const;
  result<void> on_signal();
  result<void> answer_request(const open_request& open);
  void wait_for_events(bool until_typed);
  transcript_printer::callbacks printer_callbacks();
  void print(std::string_view text);

  command_context& current_;
  chat chat_;
  std::uint64_t first_turn_;
  /// Requests up to here may have been closed by events that are still on their way.
  std::uint64_t history_end_;
  bool was_busy_;
  /// While the person types, a line of the transcript waits here until it is whole.
  std::optional<std::string> held_line_;
  /// The engine's own slash commands.
  std::vector<std::string> engine_commands_;
  transcript_printer transcript_;
  std::optional<chat_input_reader> prompter_;
  chat_event_queue events_;

  std::set<std::uint64_t> own_turns_;
  std::uint64_t sequence_ = 0;
  std::uint64_t shown_notices_ = 0;
  std::uint64_t latest_turn_ = 0;
  std::uint64_t ended_turn_ = 0;
  std::uint64_t awaited_turn_ = 0;
  int status_ = 0;
  std::vector<open_request> requests_;
  bool cancelling_ = false;
};

}  // namespace troupe::cli
