#include "apps/troupe/editing/line_editor.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cwchar>
#include <new>
#include <utility>

#include "apps/troupe/editing/history_file.hpp"

namespace troupe::cli {
namespace {

std::string in_columns(const std::vector<std::string>& words, std::size_t columns) {
  constexpr std::size_t most_shown = 200;
  const auto shown = std::min(words.size(), most_shown);
  std::size_t width = 1;
  for (std::size_t at = 0; at < shown; ++at) width = std::max(width, display_width(words[at]) + 2);
  const auto per_row = std::max<std::size_t>(1, columns / width);
  std::string out;
  for (std::size_t at = 0; at < shown; ++at)
    out += (at + 1) % per_row == 0 || at + 1 == shown ? words[at] + '\n' : pad(words[at], width);
  if (shown < words.size()) out += "and " + std::to_string(words.size() - shown) + " more\n";
  return out;
}

}  // namespace

line_editor::line_editor(event_loop& loop, console& screen, completer complete)
    : loop_(loop),
      screen_(screen),
      complete_(std::move(complete)),
      editor_(el_init("troupe", stdin, stderr, stderr)),
      history_(history_init()) {
  if (editor_ == nullptr || history_ == nullptr) throw std::bad_alloc{};
  HistEvent event{};
  history(history_, &event, H_SETSIZE, static_cast<int>(history_file::capacity));
  history(history_, &event, H_SETUNIQUE, 1);
  el_set(editor_, EL_HIST, history, history_);
  el_set(editor_, EL_CLIENTDATA, this);
  el_set(
      editor_, EL_PROMPT_ESC, +[](EditLine* editor) { return owner(editor).prompt_.data(); }, '\1');
  el_wset(
      editor_, EL_GETCFN, +[](EditLine* editor, wchar_t* character) {
        return owner(editor).read_character(*character);
      });
  bind_keys();
}

line_editor::~line_editor() {
  el_end(editor_);
  history_end(history_);
}

line_editor& line_editor::owner(EditLine* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return *static_cast<line_editor*>(self);
}

void line_editor::bind_keys() {
  static constexpr std::array<std::pair<const char*, const char*>, 8> keys{{
      {"^I", "complete"},
      {"^R", "em-inc-search-prev"},
      {"^W", "ed-delete-prev-word"},
      {"\\e[3~", "ed-delete-next-char"},
      {"\\e[1~", "ed-move-to-beg"},
      {"\\e[4~", "ed-move-to-end"},
      {"\\e[1;5C", "em-next-word"},
      {"\\e[1;5D", "ed-prev-word"},
  }};
  el_set(editor_, EL_EDITOR, "emacs");
  el_wset(
      editor_, EL_ADDFN, L"complete", L"Complete the word",
      +[](EditLine* editor, wint_t) { return owner(editor).complete_word(); });
  for (const auto& [key, action] : keys) el_set(editor_, EL_BIND, key, action, nullptr);
}

std::optional<std::string> line_editor::read(const std::string& prompt) {
  for (loop_.clear_interrupt(); !loop_.interrupted(); loop_.clear_interrupt())
    if (auto line = ask(prompt); line || !loop_.interrupted()) return line;
  return std::nullopt;
}

std::optional<std::string> line_editor::ask(const std::string& prompt,
                                            std::function<bool()> should_stop) {
  should_stop_ = std::move(should_stop);
  plain_prompt_ = prompt + ' ';
  // libedit gives no width to what stands between two \1.
  prompt_ = screen_.err_style().color ? "\1\x1b[1;36m\1" + prompt + "\1\x1b[0m\1 " : plain_prompt_;
  loop_.run_posted();
  if (loop_.take_terminal_change()) el_resize(editor_);
  // Otherwise a key pressed just as the prompt appears is still handled by the kernel.
  el_set(editor_, EL_PREP_TERM, 1);
  int count = 0;
  const char* line = el_gets(editor_, &count);
  if (line == nullptr) {
    screen_.note(loop_.interrupted() ? "^C\n" : "\n");
    return std::nullopt;
  }
  std::string text{line};
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

void line_editor::remember(const std::string& line) {
  HistEvent event{};
  history(history_, &event, H_ENTER, line.c_str());
}

int line_editor::read_character(wchar_t& character) {
  std::mbstate_t state{};
  while (!loop_.interrupted() && !should_stop()) {
    handle_pending_events();
    if (!loop_.wait(std::nullopt, STDIN_FILENO) || loop_.interrupted()) continue;
    char byte = 0;
    const auto count = ::read(STDIN_FILENO, &byte, 1);
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (count <= 0) return 0;
    // A Ctrl-D typed during a command arrives as NUL, which libedit takes for "quote the next key".
    if (byte == '\0') continue;
    constexpr auto invalid = static_cast<std::size_t>(-1);
    auto length = std::mbrtowc(&character, &byte, 1, &state);
    // What cuts a broken sequence short may be a key of its own.
    if (length == invalid) length = std::mbrtowc(&character, &byte, 1, &(state = {}));
    if (length <= 1) return 1;
    if (length == invalid) state = {};
  }
  errno = EINTR;
  return -1;
}

void line_editor::handle_pending_events() {
  const bool changed = loop_.take_terminal_change();
  if (!changed && !loop_.has_posted()) return;
  erase_line();
  if (changed) {
    // While the process was stopped, the user's shell set its own terminal modes.
    el_set(editor_, EL_PREP_TERM, 0);
    el_set(editor_, EL_PREP_TERM, 1);
    el_resize(editor_);
  }
  loop_.run_posted();
  el_set(editor_, EL_REFRESH);
}

unsigned char line_editor::complete_word() {
  const auto found = complete_ ? complete_(before_cursor()) : completion{};
  if (!found.insert.empty())
    return el_insertstr(editor_, found.insert.c_str()) == 0 ? CC_REFRESH : CC_ERROR;
  if (found.candidates.empty()) return CC_REFRESH_BEEP;
  erase_line();
  screen_.note(plain_prompt_ + before_cursor() + '\n' +
               in_columns(found.candidates, screen_.err_style().columns));
  el_set(editor_, EL_REFRESH);
  return CC_NORM;
}

void line_editor::erase_line() {
  if (!screen_.err_style().redraw) return screen_.note("\n");
  // A long line wraps, and Ctrl-R adds a row of its own.
  const auto columns = screen_.err_style().columns;
  std::size_t row = display_width(plain_prompt_) / columns;
  std::size_t column = display_width(plain_prompt_) % columns;
  const auto* line = el_wline(editor_);
  for (const auto* at = line->buffer; at != line->cursor; ++at) {
    // A control character shows as ^X.
    const std::size_t width = *at == L'\n' ? 0 : wcwidth(*at) < 0 ? 2 : wcwidth(*at);
    column += width;
    if (*at == L'\n' || column >= columns) {
      column = column > columns ? width : 0;
      ++row;
    }
  }
  screen_.note((row > 0 ? "\x1b[" + std::to_string(row) + 'A' : "") + "\r\x1b[J");
}

std::string line_editor::before_cursor() const {
  const auto* line = el_line(editor_);
  return {line->buffer, line->cursor};
}

}  // namespace troupe::cli
