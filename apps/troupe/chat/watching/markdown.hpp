#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "apps/troupe/terminal/style.hpp"

namespace troupe::cli {

/// Renders Markdown while it streams in: headings, lists, quotes, code, bold and italic text. It
/// holds text back only until it can tell what a mark means, and a mark that is never closed stays
/// as it was written. The text must be escaped already.
class markdown_renderer {
 public:
  /// Returns what can be shown now.
  std::string add(std::string_view text, const style& look);
  /// Returns the rest, and starts afresh.
  std::string finish(const style& look);

 private:
  enum class line_kind : std::uint8_t { unknown, text, heading, code, fence };

  std::string render(bool is_final, const style& look);
  bool begin_line(std::string_view& line, bool is_whole, const style& look, std::string& out);
  void render_spans(std::string_view& line, bool is_whole, const style& look, std::string& out);

  std::string pending_;
  line_kind line_ = line_kind::unknown;
  /// The marks that opened the code block; empty outside one.
  std::string fence_;
  char previous_ = ' ';
};

}  // namespace troupe::cli
