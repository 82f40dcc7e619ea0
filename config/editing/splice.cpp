#include "config/editing/splice.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "config/file/relaxed_json.hpp"
#include "protocol/json/writer.hpp"

namespace troupe::configuration {
namespace {

using protocol::json_view;

constexpr std::string_view blanks = " \t";
constexpr std::string_view line_ends = "\r\n";
constexpr std::string_view white_space = " \t\r\n";

std::size_t end_of(const document& file, json_view value) {
  return file.offset(value) + value.text().size();
}

/// Where the comma after a member's value stands; `std::string_view::npos` if there is none.
std::size_t comma_after(const document& file, json_view value) {
  const std::string_view text = file.text();
  auto at = end_of(file, value);
  while (const auto length = filler_length(text.substr(at))) at += length;
  return text[at] == ',' ? at : std::string_view::npos;
}

/// The indentation of the line that holds `offset`.
std::string_view indentation(std::string_view text, std::size_t offset) {
  const auto start = text.substr(0, offset).find_last_of(line_ends) + 1;
  return text.substr(start, text.find_first_not_of(blanks, start) - start);
}

bool starts_line(std::string_view text, std::size_t offset) {
  const auto before = text.substr(0, offset).find_last_not_of(blanks);
  return before != std::string_view::npos && line_ends.find(text[before]) != std::string_view::npos;
}

/// That of the first member that has a line of its own.
std::optional<std::string> member_indentation(const document& file, json_view object) {
  for (const auto& member : object.members())
    if (starts_line(file.text(), file.offset(member.key)))
      return std::string{indentation(file.text(), file.offset(member.key))};
  return std::nullopt;
}

/// The line ends and indentation for new text.
struct text_layout {
  /// Both are empty for text on one line.
  std::string line_end;
  std::string step;
};

text_layout layout_of(const document& file) {
  const std::string_view text = file.text();
  text_layout found{"\n", member_indentation(file, file.root()).value_or("  ")};
  if (const auto at = text.find_first_of(line_ends); at != std::string_view::npos)
    found.line_end = text.substr(at, text.substr(at).starts_with("\r\n") ? 2 : 1);
  if (!file.root().empty()) {
    const auto margin = indentation(text, file.offset(file.root()));
    if (found.step.size() > margin.size()) found.step.erase(0, margin.size());
  }
  return found;
}

std::string render(const new_member& member, const text_layout& style, const std::string& indent) {
  auto out = protocol::json_string(member.key) + ": ";
  if (!member.json.empty()) return out + member.json;
  const auto inner = indent + style.step;
  out += '{';
  for (const auto& child : member.members) {
    if (&child != member.members.data()) out += style.line_end.empty() ? ", " : ",";
    out.append(style.line_end).append(inner).append(render(child, style, inner));
  }
  return out + style.line_end + indent + '}';
}

std::string with_root(const document& file, const new_member& member) {
  const auto style = layout_of(file);
  auto text = file.text();
  if (!text.empty() && line_ends.find(text.back()) == std::string_view::npos)
    text += style.line_end;
  return text + '{' + style.line_end + style.step + render(member, style, style.step) +
         style.line_end + '}' + style.line_end;
}

}  // namespace

std::string with_member(const document& file, json_view object, const new_member& member) {
  if (object.empty()) return with_root(file, member);
  json_view last;
  for (const auto& existing : object.members()) last = existing.value;
  const bool trailing_comma = !last.empty() && comma_after(file, last) != std::string_view::npos;
  const std::string comma = trailing_comma ? "," : "";

  auto text = file.text();
  const auto open = file.offset(object);
  const auto close = end_of(file, object) - 1;
  // After the last member and any comments, which keep their meaning by keeping their place.
  const auto content_end = text.find_last_not_of(white_space, close - 1) + 1;
  if (!last.empty() && text.find_first_of(line_ends, open) > close) {
    text.insert(content_end, " " + render(member, {}, "") + comma);
  } else {
    const auto style = layout_of(file);
    const std::string outer{indentation(text, open)};
    const auto indent = member_indentation(file, object).value_or(outer + style.step);
    const auto lines = style.line_end + indent + render(member, style, indent) + comma;
    if (const auto line_end = text.find_first_of(line_ends, content_end); line_end < close) {
      text.insert(line_end, lines);
    } else if (last.empty()) {
      text.replace(content_end, close - content_end, lines + style.line_end + outer);
    } else {
      text.insert(content_end, lines);
    }
  }
  if (!last.empty() && !trailing_comma) text.insert(end_of(file, last), ",");
  return text;
}

std::string without_member(const document& file, json_view object, json_view key) {
  json_view previous;
  json_view value;
  for (const auto& member : object.members()) {
    previous = std::exchange(value, member.value);
    if (file.offset(member.key) == file.offset(key)) break;
  }

  // From back to front, so that the offsets stay valid.
  auto text = file.text();
  const auto comma = comma_after(file, value);
  if (comma != std::string_view::npos) text.erase(comma, 1);
  auto from = file.offset(key);
  auto to = end_of(file, value);
  const auto next = text.find_first_not_of(blanks, to);
  const auto before = text.find_last_not_of(blanks, from - 1) + 1;
  if (!starts_line(text, from)) {
    from = before;
  } else if (line_ends.find(text[next]) == std::string_view::npos) {
    to = next;
  } else {
    from = before;
    to = next + (text.compare(next, 2, "\r\n") == 0 ? 2 : 1);
  }
  text.erase(from, to - from);
  if (comma == std::string_view::npos && !previous.empty())
    text.erase(comma_after(file, previous), 1);

  const auto inside = file.offset(object) + 1;
  const auto content = text.find_first_not_of(white_space, inside);
  if (text[content] == '}') text.erase(inside, content - inside);
  return text;
}

std::string with_value(const document& file, json_view old_value, std::string_view json) {
  return std::string{file.text()}.replace(file.offset(old_value), old_value.text().size(), json);
}

}  // namespace troupe::configuration
