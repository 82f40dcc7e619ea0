#include "apps/troupe/chat/watching/markdown.hpp"

#include <algorithm>
#include <cctype>

namespace troupe::cli {

std::string markdown_renderer::add(std::string_view text, const style& look) {
  pending_ += text;
  return render(false, look);
}

std::string markdown_renderer::finish(const style& look) {
  auto rest = render(true, look);
  *this = {};
  return rest;
}

std::string markdown_renderer::render(bool is_final, const style& look) {
  std::string out;
  std::string_view rest = pending_;
  while (!rest.empty()) {
    const auto end = rest.find('\n');
    const bool is_whole = is_final || end != std::string_view::npos;
    auto line = rest.substr(0, end);
    const auto size = line.size();
    if (line_ != line_kind::unknown || begin_line(line, is_whole, look, out))
      render_spans(line, is_whole, look, out);
    rest.remove_prefix(size - line.size());
    if (end == std::string_view::npos) break;
    out += '\n';
    rest.remove_prefix(1);
    line_ = line_kind::unknown;
  }
  pending_.erase(0, pending_.size() - rest.size());
  return out;
}

/// Takes the mark at the start of a line. Returns false if its first word is not whole yet.
bool markdown_renderer::begin_line(std::string_view& line, bool is_whole, const style& look,
                                   std::string& out) {
  const auto start = std::min(line.find_first_not_of(' '), line.size());
  const auto space = line.find(' ', start);
  const auto word = line.substr(start, space - start);
  const bool may_be_mark = word.empty() || word.find_first_of("#-*+>`~") == 0;
  if (space == std::string_view::npos && !is_whole && may_be_mark) return false;
  previous_ = ' ';
  line_ = fence_.empty() ? line_kind::text : line_kind::code;
  if (fence_.empty() ? word.starts_with("```") || word.starts_with("~~~")
                     : word.starts_with(fence_)) {
    fence_ = fence_.empty() ? word.substr(0, word.find_first_not_of(word.front())) : "";
    line_ = line_kind::fence;
  }
  if (line_ != line_kind::text || space == std::string_view::npos) return true;
  if (word.find_first_not_of('#') == std::string_view::npos) {
    line_ = line_kind::heading;
  } else if (word == "-" || word == "*" || word == "+") {
    out.append(start, ' ').append(look.cyan(look.unicode ? "•" : "-")) += ' ';
  } else if (word == ">") {
    out.append(start, ' ').append(look.dim(look.unicode ? "│" : ">")) += ' ';
  } else {
    return true;
  }
  line.remove_prefix(space + 1);
  return true;
}

void markdown_renderer::render_spans(std::string_view& line, bool is_whole, const style& look,
                                     std::string& out) {
  const auto take = [&](std::size_t size) {
    const auto text = line.substr(0, size);
    line.remove_prefix(text.size());
    if (!text.empty()) previous_ = text.back();
    return text;
  };
  const auto add_plain = [&](std::string_view text) {
    if (text.empty()) return;
    out += line_ == line_kind::heading ? look.bold(text)
           : line_ == line_kind::code  ? look.cyan(text)
           : line_ == line_kind::fence ? look.dim(text)
                                       : std::string{text};
  };
  if (line_ == line_kind::code || line_ == line_kind::fence) return add_plain(take(line.size()));
  for (add_plain(take(line.find_first_of("*`"))); !line.empty();
       add_plain(take(line.find_first_of("*`")))) {
    const auto mark = line.substr(0, line.find_first_not_of(line.front()));
    const bool is_code = mark.front() == '`';
    // As in 2*3, a * b, src/*.c and \*.
    const bool is_literal =
        previous_ == '\\' ||
        (!is_code && (std::isalnum(static_cast<unsigned char>(previous_)) != 0 ||
                      previous_ == '/' || line.find_first_of(" ./", mark.size()) == mark.size()));
    const auto close = is_literal ? std::string_view::npos : line.find(mark, mark.size());
    if (close == std::string_view::npos && !is_literal && !is_whole) return;
    if (close == std::string_view::npos || (!is_code && line[close - 1] == ' ')) {
      add_plain(take(mark.size()));
      continue;
    }
    const auto inner = take(close + mark.size()).substr(mark.size(), close - mark.size());
    out += is_code ? look.cyan(inner) : mark.size() > 1 ? look.bold(inner) : look.italic(inner);
  }
}

}  // namespace troupe::cli
