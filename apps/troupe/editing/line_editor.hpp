#pragma once

#include <cstdio>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <histedit.h>

#include "apps/troupe/editing/completion.hpp"
#include "apps/troupe/terminal/console.hpp"

namespace troupe::cli {

/// Reads lines from the terminal with libedit, which draws on stderr. Jobs posted to the loop run
/// while it waits, and what they print appears above the line being typed.
class line_editor {
 public:
  using completer = std::function<completion(std::string_view before_cursor)>;

  line_editor(event_loop& loop, console& screen, completer complete = {});
  ~line_editor();
  line_editor(const line_editor&) = delete;
  line_editor& operator=(const line_editor&) = delete;

  /// The next line; none at the end of input or after SIGTERM. Ctrl-C starts the line afresh.
  std::optional<std::string> read(const std::string& prompt);

  /// One line; none at the end of input, after any signal, or once `should_stop`, which is asked
  /// after each wake-up of the loop.
  std::optional<std::string> ask(const std::string& prompt, std::function<bool()> should_stop = {});

  /// Whether nothing has been typed on the line that is being read.
  bool is_empty() const { return el_wline(editor_)->lastchar == el_wline(editor_)->buffer; }

  /// Makes a line reachable with the arrow keys and Ctrl-R.
  void remember(const std::string& line);

 private:
  static line_editor& owner(EditLine* editor);
  void bind_keys();
  bool should_stop() const { return should_stop_ && should_stop_(); }
  int read_character(wchar_t& character);
  void handle_pending_events();
  unsigned char complete_word();
  void erase_line();
  std::string before_cursor() const;

  event_loop& loop_;
  console& screen_;
  completer complete_;
  std::function<bool()> should_stop_;
  std::string plain_prompt_;
  std::string prompt_;
  EditLine* editor_;
  History* history_;
};

}  // namespace troupe::cli
