#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace troupe::cli {

/// What one output stream can show. The default is a file or a pipe: plain text.
struct style {
  bool terminal = false;
  /// Whether the cursor can be moved, so that a line can be drawn again.
  bool redraw = false;
  bool color = false;
  bool unicode = false;
  /// A terminal's width; otherwise there is no limit.
  std::size_t columns = std::string::npos;

  std::string bold(std::string_view text) const { return paint("1", text); }
  std::string dim(std::string_view text) const { return paint("2", text); }
  std::string italic(std::string_view text) const { return paint("3", text); }
  std::string red(std::string_view text) const { return paint("31", text); }
  std::string green(std::string_view text) const { return paint("32", text); }
  std::string yellow(std::string_view text) const { return paint("33", text); }
  std::string cyan(std::string_view text) const { return paint("36", text); }

 private:
  std::string paint(std::string_view code, std::string_view text) const;
};

/// Makes the C library read text as UTF-8, as MCP does, and returns whether the user's own locale
/// already did. Requires that no other thread is running.
bool use_utf8_locale();

/// The columns that text without control characters takes up.
std::size_t display_width(std::string_view text);

/// Shortened with `...` if it is wider than `columns`.
std::string fit(std::string_view text, std::size_t columns);

/// Filled up with spaces if it is narrower than `columns`.
std::string pad(std::string_view text, std::size_t columns);

/// Each line with `margin` before it and a line feed after it, broken at spaces to fit `columns`.
std::string indent(std::string_view text, std::string_view margin,
                   std::size_t columns = std::string::npos);

/// `1 tool`, `2 tools`.
std::string counted(std::size_t count, std::string_view noun);

/// The parts, with `separator` between them.
template <class Range>
std::string join(const Range& parts, std::string_view separator) {
  std::string out;
  std::string_view between;
  for (const auto& part : parts) {
    out.append(between).append(part);
    between = separator;
  }
  return out;
}

}  // namespace troupe::cli
