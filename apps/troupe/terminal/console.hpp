#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "apps/troupe/terminal/event_loop.hpp"
#include "apps/troupe/terminal/style.hpp"

namespace troupe::cli {

/// Unbuffered stdout and stderr, with a spinner line that the next output erases. For the main
/// thread only. Text is written as given: the caller escapes whatever came from a server.
class console {
 public:
  console(const event_loop& loop, bool unicode);

  style out_style() const;
  style err_style() const;

  /// Writes a command's result to stdout.
  void print(std::string_view text);

  /// One line of JSON on stdout, with anything that a terminal would act on as `\u` escapes.
  void print_json(std::string_view text);

  /// Writes a remark to stderr.
  void note(std::string_view text);
  void warn(std::string_view message);

  /// While set, `print` goes to stderr.
  void divert(bool to_stderr) { diverted_ = to_stderr; }

  /// The `errno` that made stdout unusable, or zero.
  int out_failure() const { return out_failure_; }

  /// Draws a spinner and `text` on stderr until the next output. Requires `err_style().redraw`.
  void show_activity(std::string_view text, std::size_t frame);
  void clear_activity();

 private:
  int write_all(int fd, std::string_view text) const;

  const event_loop& loop_;
  style out_style_;
  style err_style_;
  bool diverted_ = false;
  bool activity_shown_ = false;
  int out_failure_ = 0;
};

/// The same JSON value, with DEL, C1 controls and bidirectional overrides as `\u` escapes.
std::string escape_json(std::string_view text);

}  // namespace troupe::cli
