#include "tests/fuzz/support/tools.hpp"

#include <algorithm>
#include <random>

#include "protocol/json/validate.hpp"
#include "protocol/text/text.hpp"
#include "protocol/text/utf8.hpp"

namespace troupe::fuzz {

std::size_t choice(std::string_view input, std::size_t bound) {
  return std::hash<std::string_view>{}(input) % bound;
}

texts pieces_of(std::string_view input) {
  std::minstd_rand random{choice(input, 1 << 30)};
  const std::size_t longest = std::size_t{1} << choice(input, 10);
  texts pieces;
  for (; !input.empty(); input.remove_prefix(pieces.back().size()))
    pieces.push_back(input.substr(0, 1 + random() % longest));
  return pieces;
}

texts lines_of(std::string_view input, std::size_t at_least) {
  texts lines;
  for (; !input.empty(); input.remove_prefix(std::min(input.size(), lines.back().size() + 1)))
    lines.push_back(input.substr(0, input.find('\n')));
  lines.resize(std::max(lines.size(), at_least), "");
  return lines;
}

bool is_json_line(std::string_view text) {
  const auto value = protocol::trim(text);
  const auto extent = protocol::measure_json(value, value.size());
  return extent.verdict == protocol::json_verdict::valid && extent.end == value.size() &&
         protocol::is_valid_utf8(text) && text.find('\n') == std::string_view::npos &&
         text.find('\r') == std::string_view::npos;
}

bool is_printable(std::string_view text) {
  return protocol::is_valid_utf8(text) &&
         std::ranges::none_of(text, [](unsigned char c) { return c < ' ' || c == 0x7f; });
}

bool is_visible(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c > ' ' && c < 0x7f; });
}

}  // namespace troupe::fuzz
