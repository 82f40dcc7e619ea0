#include "apps/troupe/terminal/style.hpp"

#include <langinfo.h>

#include <algorithm>
#include <clocale>
#include <cwchar>

namespace troupe::cli {
namespace {

/// The size of some text in memory and on the screen.
struct text_extent {
  std::size_t bytes = 0;
  std::size_t columns = 0;
};

/// The longest run of whole characters at the start of `text` that fits in `limit` columns.
text_extent measure(std::string_view text, std::size_t limit) {
  text_extent seen;
  while (seen.bytes < text.size()) {
    const auto rest = text.substr(seen.bytes);
    std::mbstate_t state{};
    wchar_t character = 0;
    const auto length = std::mbrtowc(&character, rest.data(), rest.size(), &state);
    const bool readable = length > 0 && length <= rest.size();
    const int width = readable ? wcwidth(character) : 1;
    const auto columns = seen.columns + (width < 0 ? 1 : width);
    if (columns > limit) break;
    seen = {seen.bytes + (readable ? length : 1), columns};
  }
  return seen;
}

}  // namespace

std::string style::paint(std::string_view code, std::string_view text) const {
  if (!color || text.empty()) return std::string{text};
  return std::string{"\x1b["}.append(code).append("m").append(text).append("\x1b[0m");
}

bool use_utf8_locale() {
  std::setlocale(LC_CTYPE, "");
  if (std::string_view{nl_langinfo(CODESET)} == "UTF-8") return true;
  std::setlocale(LC_CTYPE, "C.UTF-8");
  return false;
}

std::size_t display_width(std::string_view text) {
  return measure(text, std::string_view::npos).columns;
}

std::string fit(std::string_view text, std::size_t columns) {
  if (measure(text, columns).bytes == text.size()) return std::string{text};
  const auto dots = std::min<std::size_t>(columns, 3);
  return std::string{text.substr(0, measure(text, columns - dots).bytes)}.append(dots, '.');
}

std::string pad(std::string_view text, std::size_t columns) {
  return std::string{text}.append(columns - std::min(columns, display_width(text)), ' ');
}

std::string indent(std::string_view text, std::string_view margin, std::size_t columns) {
  const auto room = columns - std::min(columns, margin.size());
  std::string out;
  // What is left of the present line, so that a long one is not searched again for each row.
  std::string_view rest;
  while (!text.empty()) {
    if (rest.empty()) rest = text.substr(0, text.find('\n'));
    auto line = rest;
    if (const auto fitting = measure(line, room).bytes; fitting < line.size()) {
      // A word that is too long, such as a path, stays whole so that it can be copied.
      const auto space = line.rfind(' ', fitting);
      line = line.substr(0, space != std::string_view::npos ? space : line.find(' '));
    }
    out.append(line.empty() ? "" : margin).append(line).append("\n");
    for (auto* each : {&text, &rest}) each->remove_prefix(std::min(each->size(), line.size() + 1));
  }
  return out;
}

std::string counted(std::size_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

}  // namespace troupe::cli
