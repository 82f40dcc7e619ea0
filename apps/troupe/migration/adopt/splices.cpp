#include "apps/troupe/migration/adopt/splices.hpp"

#include <algorithm>

#include "config/hosts/wrapped.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli::adoption {
namespace {

using protocol::json_view;

constexpr std::string_view spaces = " \t";
constexpr std::string_view spaces_and_breaks = " \t\r\n";

/// Empty if there are not so many.
json_view element_at(json_view array, std::size_t index) {
  for (const auto& element : array.elements())
    if (index-- == 0) return element.value;
  return {};
}

}  // namespace

entry_wrap_editor::entry_wrap_editor(const configuration::document& file,
                                     const configuration::entry_draft& entry)
    : file_(file),
      text_(file.text()),
      name_(entry.name),
      wrapper_words_(configuration::is_wrapped(entry) ? configuration::wrapper_words(entry) : 0),
      command_(configuration::last_member(entry.holder, entry.command_key)),
      args_(configuration::last_member(entry.holder, "args")) {}

std::size_t entry_wrap_editor::end(json_view string) const {
  auto at = begin(string);
  if (!file_.is_toml()) return at + string.text().size();
  const char quote = text_[at];
  const std::string triple(3, quote);
  const auto closing = text_.substr(at).starts_with(triple) ? triple : triple.substr(2);
  for (at += closing.size(); at < text_.size() && !text_.substr(at).starts_with(closing); ++at)
    if (quote == '"' && text_[at] == '\\') ++at;
  // Up to two quotes before a triple belong to the string.
  return closing.size() == 1 ? at + 1 : std::min(text_.find_first_not_of(quote, at), text_.size());
}

std::string entry_wrap_editor::spelling(json_view string) const {
  return std::string{text_.substr(begin(string), end(string) - begin(string))};
}

std::size_t entry_wrap_editor::line_start(std::size_t at) const {
  return text_.substr(0, at).find_last_of("\r\n") + 1;
}

/// What would set a new item apart from the one at `at`, in the same manner as that one stands.
std::string entry_wrap_editor::gap_before(std::size_t at) const {
  auto start = text_.substr(0, at).find_last_not_of(spaces);
  if (!protocol::is_one_of(text_[start], "\r\n")) return " ";
  if (text_[start] == '\n' && start > 0 && text_[start - 1] == '\r') --start;
  return std::string{text_.substr(start, at - start)};
}

/// Whether the command is in TOML, and not within an inline table.
bool entry_wrap_editor::is_toml_line() const {
  const auto next = text_.find_first_not_of(spaces, end(command_.value));
  return file_.is_toml() && (next == std::string::npos || !protocol::is_one_of(text_[next], ",}"));
}

splice entry_wrap_editor::prepend(json_view array, const std::string& words) const {
  const auto first = element_at(array, 0);
  if (first.empty()) return {begin(array) + 1, begin(array) + 1, words};
  return {begin(first), begin(first), words + ',' + gap_before(begin(first))};
}

splice entry_wrap_editor::add_args(const std::string& words) const {
  const auto array = '[' + words + ']';
  const auto after = end(command_.value);
  const auto key = begin(command_.key);
  if (!file_.is_toml()) return {after, after, ',' + gap_before(key) + "\"args\": " + array};
  if (!is_toml_line()) return {after, after, ", args = " + array};
  const auto line_end = std::min(text_.find_first_of("\r\n", after), text_.size());
  const std::string line_break = text_.find("\r\n") == std::string::npos ? "\n" : "\r\n";
  // The indentation, and the start of a dotted key.
  const std::string margin{text_.substr(line_start(key), key - line_start(key))};
  return {line_end, line_end, line_break + margin + "args = " + array};
}

std::vector<splice> entry_wrap_editor::wrap(const std::string& program,
                                            std::optional<share_mode> share) const {
  const auto option =
      share ? protocol::json_string(configuration::share_argument(*share)) + ", " : "";
  const auto words = "\"attach\", " + protocol::json_string(name_) + ", " + option + "\"--\"";
  if (command_.value.is_array())
    return {prepend(command_.value, protocol::json_string(program) + ", " + words)};
  const auto all = words + ", " + spelling(command_.value);
  if (args_.value.is_array()) return {replace_program(program), prepend(args_.value, all)};
  if (args_.value.empty()) return {replace_program(program), add_args(all)};
  const auto null_at = begin(args_.value);
  return {replace_program(program),
          {null_at, null_at + args_.value.text().size(), '[' + all + ']'}};
}

splice entry_wrap_editor::replace_program(const std::string& program) const {
  const auto old = command_.value.is_array() ? element_at(command_.value, 0) : command_.value;
  return {begin(old), end(old), protocol::json_string(program)};
}

splice entry_wrap_editor::set_share(share_mode share) const {
  const auto word = protocol::json_string(configuration::share_argument(share));
  const auto after_name =
      command_.value.is_array() ? element_at(command_.value, 3) : element_at(args_.value, 2);
  if (after_name.is("--")) return {begin(after_name), begin(after_name), word + ", "};
  return {begin(after_name), end(after_name), word};
}

/// Takes the wrapper's words away, and one more: the program that comes before or after them.
splice entry_wrap_editor::remove_first(json_view array, bool drop_member) const {
  const auto from = begin(element_at(array, 0));
  const auto to = end(element_at(array, wrapper_words_));
  const auto rest = element_at(array, wrapper_words_ + 1);
  auto next = text_.find_first_not_of(spaces_and_breaks, to);
  const bool has_comma = text_[next] == ',';
  if (has_comma) next = text_.find_first_not_of(spaces_and_breaks, next + 1);
  // A comment that somebody has put here stays, unless it hides the comma.
  if (!rest.empty()) return {from, has_comma ? next : begin(rest)};
  if (text_[next] != ']') return {from, has_comma ? next : to};

  const auto key = begin(args_.key);
  if (drop_member && is_toml_line()) {
    auto start = std::max<std::size_t>(line_start(key), 1) - 1;
    if (start > 0 && text_[start - 1] == '\r') --start;
    const auto after = text_.find_first_not_of(spaces, next + 1);
    if (after == std::string::npos || text_[after] != '#') return {start, next + 1};
  } else if (const auto start = end(command_.value);
             drop_member && start < key &&
             protocol::trim(text_.substr(start, key - start)) == ",") {
    return {start, next + 1};
  }
  return {from, has_comma ? next : to};
}

std::vector<splice> entry_wrap_editor::unwrap(bool drop_args) const {
  if (command_.value.is_array()) return {remove_first(command_.value, false)};
  const auto original = element_at(args_.value, wrapper_words_);
  return {{begin(command_.value), end(command_.value), spelling(original)},
          remove_first(args_.value, drop_args)};
}

std::string spliced(std::string_view text, std::vector<splice> changes) {
  std::ranges::stable_sort(changes, {}, &splice::from);
  std::string out;
  std::size_t done = 0;
  for (const auto& change : changes) {
    out.append(text.substr(done, change.from - done)).append(change.text);
    done = change.to;
  }
  return out.append(text.substr(std::min(done, text.size())));
}

}  // namespace troupe::cli::adoption
