#pragma once

#include <termios.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <troupe/chat.hpp>

#include "apps/troupe/editing/line_editor.hpp"

namespace troupe::cli {

/// While this exists, the terminal hands over each key at once and does not echo it.
class raw_terminal_guard {
 public:
  raw_terminal_guard();
  ~raw_terminal_guard();
  raw_terminal_guard(const raw_terminal_guard&) = delete;
  raw_terminal_guard& operator=(const raw_terminal_guard&) = delete;

 private:
  termios modes_{};
  bool has_modes_;
};

/// Whether stdin can be read, or can within that time.
bool has_typed_input(int wait_ms = 0);

/// Reads prompts, permissions and answers from the person at the terminal.
class chat_input_reader {
 public:
  using condition = std::function<bool()>;

  chat_input_reader(event_loop& loop, console& screen, line_editor::completer complete)
      : loop_(loop), screen_(screen), editor_(loop, screen, std::move(complete)) {}

  /// Lines that were pasted together, or that end in a backslash, are one prompt. Empty after
  /// Ctrl-C, and if `has_events` while nothing is typed; none after Ctrl-D or SIGTERM.
  /// If events come while something is typed, it calls `show_events`.
  std::optional<std::string> read_prompt(const condition& has_events,
                                         const std::function<void()>& show_events);

  /// Returns nothing after a signal or a hang-up, and once `is_closed`. Ctrl-D declines.
  std::optional<chat_answer> answer(const chat_request& request, const condition& is_closed);

  /// A read notices a hang-up before SIGHUP arrives, and cannot tell it from Ctrl-D. This can.
  static bool has_hung_up();

 private:
  std::optional<chat_answer> ask_permission(const chat_request& request,
                                            const condition& is_closed);
  std::optional<chat_answer> ask_questions(const chat_request& request, const condition& is_closed);

  event_loop& loop_;
  console& screen_;
  line_editor editor_;
  /// What the answers `always` and `all` have allowed.
  std::vector<permission_rule> allowed_;
  bool input_ended_ = false;
};

}  // namespace troupe::cli
