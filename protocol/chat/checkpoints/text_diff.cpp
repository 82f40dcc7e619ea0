#include "protocol/chat/checkpoints/text_diff.hpp"

#include <algorithm>
#include <charconv>
#include <span>
#include <vector>

#include "protocol/text/text.hpp"

namespace troupe::protocol {
namespace {

using line_span = std::span<const std::string_view>;

constexpr std::ptrdiff_t most_edits = 2'000;
constexpr std::size_t context_lines = 3;
constexpr std::size_t most_diffed_bytes = std::size_t{4} << 20;

/// Each line keeps its line feed.
std::vector<std::string_view> lines_with_ends(std::string_view text) {
  std::vector<std::string_view> lines;
  for (; !text.empty(); text.remove_prefix(lines.back().size()))
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
  return lines;
}

/// Myers's algorithm. The result has one of ` `, `-` and `+` for each line.
std::string shortest_edit(line_span before, line_span after) {
  const auto width = std::ssize(before);
  const auto height = std::ssize(after);
  // `reach[edits][added]` is how far into `before` a path gets with that many edits and additions.
  std::vector<std::vector<std::ptrdiff_t>> reach;
  const auto adds = [&](std::ptrdiff_t edits, std::ptrdiff_t added) {
    return added == edits || (added > 0 && reach[edits - 1][added - 1] > reach[edits - 1][added]);
  };
  const auto start = [&](std::ptrdiff_t edits, std::ptrdiff_t added) -> std::ptrdiff_t {
    if (edits == 0) return 0;
    return adds(edits, added) ? reach[edits - 1][added - 1] : reach[edits - 1][added] + 1;
  };
  for (std::ptrdiff_t edits = 0; edits <= most_edits && width > 0 && height > 0; ++edits) {
    reach.emplace_back(edits + 1);
    for (std::ptrdiff_t added = 0; added <= edits; ++added) {
      auto& x = reach[edits][added] = start(edits, added);
      const auto shift = 2 * added - edits;
      while (x < width && x + shift < height && before[x] == after[x + shift]) ++x;
      if (x != width || x + shift != height) continue;
      std::string marks;
      for (;; --edits) {
        marks.append(reach[edits][added] - start(edits, added), ' ');
        if (edits == 0) return {marks.rbegin(), marks.rend()};
        marks += adds(edits, added) ? '+' : '-';
        if (marks.back() == '+') --added;
      }
    }
  }
  return std::string(width, '-') + std::string(height, '+');
}

std::string edit_marks(line_span before, line_span after) {
  const std::size_t head = std::ranges::mismatch(before, after).in1 - before.begin();
  before = before.subspan(head);
  after = after.subspan(head);
  const std::size_t tail =
      std::mismatch(before.rbegin(), before.rend(), after.rbegin(), after.rend()).first -
      before.rbegin();
  return std::string(head, ' ') +
         shortest_edit(before.first(before.size() - tail), after.first(after.size() - tail)) +
         std::string(tail, ' ');
}

std::string hunk_range(std::size_t first, std::size_t end) {
  if (end - first == 1) return std::to_string(end);
  return std::to_string(first + (end > first ? 1 : 0)) + ',' + std::to_string(end - first);
}

std::string octal(std::uint32_t number, std::size_t digits) {
  std::array<char, 12> text{};
  const std::string written{text.data(), std::to_chars(text.begin(), text.end(), number, 8).ptr};
  return std::string(digits - std::min(digits, written.size()), '0') + written;
}

}  // namespace

std::string unified_diff(std::string_view before, std::string_view after) {
  const auto old_lines = lines_with_ends(before);
  const auto new_lines = lines_with_ends(after);
  const auto marks = edit_marks(old_lines, new_lines);
  std::string out;
  std::size_t old_at = 0;
  std::size_t new_at = 0;
  for (std::size_t at = 0; marks.find_first_not_of(' ', at) != std::string::npos;) {
    const auto change = marks.find_first_not_of(' ', at);
    const auto unshown = change - at - std::min(change - at, context_lines);
    const auto gap = marks.find(std::string(2 * context_lines + 1, ' '), change);
    const auto last = marks.find_last_not_of(' ', gap);
    const auto end = std::min(marks.size(), last + 1 + context_lines);
    const auto old_first = old_at += unshown;
    const auto new_first = new_at += unshown;
    std::string body;
    for (at += unshown; at < end; ++at) {
      const auto line = marks[at] == '+' ? new_lines[new_at] : old_lines[old_at];
      if (marks[at] != '+') ++old_at;
      if (marks[at] != '-') ++new_at;
      body.append(1, marks[at]).append(line);
      if (!line.ends_with('\n')) body += "\n\\ No newline at end of file\n";
    }
    out.append("@@ -").append(hunk_range(old_first, old_at));
    out.append(" +").append(hunk_range(new_first, new_at)).append(" @@\n").append(body);
  }
  return out;
}

std::string quoted_path(std::string_view path) {
  if (path.find('"') == std::string_view::npos && escape_line(path) == path)
    return std::string{path};
  std::string out = "\"";
  for (const unsigned char byte : path) {
    if (byte == '"' || byte == '\\' || byte < ' ' || byte > '~') out += '\\';
    out += byte < ' ' || byte > '~' ? octal(byte, 3) : std::string(1, static_cast<char>(byte));
  }
  return out + '"';
}

std::string patch_for(const path_change& change,
                      const std::function<std::string(const object_id&)>& load) {
  const auto has_content = [](const file_state& state) {
    return state.is(file_state::file) || state.is(file_state::link);
  };
  const auto before = has_content(change.before) ? change.before : file_state{};
  const auto after = has_content(change.after) ? change.after : file_state{};
  if (before == after) return {};
  // Git writes a file that becomes a link as a deletion and an addition.
  if (before.exists() && after.exists() && !after.is(before.mode & file_state::kind_bits))
    return patch_for({change.path, before, {}}, load) + patch_for({change.path, {}, after}, load);
  auto old_name = quoted_path("a/" + change.path);
  auto new_name = quoted_path("b/" + change.path);
  auto out = "diff --git " + old_name + ' ' + new_name + '\n';
  if (!before.exists()) {
    out += "new file mode " + octal(after.mode, 6) + '\n';
    old_name = "/dev/null";
  } else if (!after.exists()) {
    out += "deleted file mode " + octal(before.mode, 6) + '\n';
    new_name = "/dev/null";
  } else if (before.mode != after.mode) {
    out += "old mode " + octal(before.mode, 6) + "\nnew mode " + octal(after.mode, 6) + '\n';
  }
  if (before.id == after.id) return out;
  const auto old_text = before.exists() ? load(before.id) : "";
  const auto new_text = after.exists() ? load(after.id) : "";
  const auto is_binary = [](const std::string& text) {
    return text.size() > most_diffed_bytes || text.find('\0') != std::string::npos;
  };
  if (is_binary(old_text) || is_binary(new_text))
    return out + "Binary files " + old_name + " and " + new_name + " differ\n";
  if (old_text == new_text) return out;
  return out + "--- " + old_name + "\n+++ " + new_name + '\n' + unified_diff(old_text, new_text);
}

}  // namespace troupe::protocol
