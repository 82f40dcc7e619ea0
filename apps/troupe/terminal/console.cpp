#include "apps/troupe/terminal/console.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

style style_of(int fd, bool unicode) {
  const bool terminal = isatty(fd) == 1;
  const bool capable = terminal && variable("TERM") != "dumb";
  return {.terminal = terminal,
          .redraw = capable,
          .color = capable && variable("NO_COLOR").empty(),
          .unicode = capable && unicode};
}

style with_width(style theme, int fd) {
  if (winsize size{}; theme.terminal)
    theme.columns = ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
  return theme;
}

std::string spinner(const style& theme, std::size_t frame) {
  static constexpr std::array dots{"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"};
  static constexpr std::array bars{"|", "/", "-", "\\"};
  return theme.cyan(theme.unicode ? dots[frame % dots.size()] : bars[frame % bars.size()]);
}

}  // namespace

console::console(const event_loop& loop, bool unicode)
    : loop_(loop),
      out_style_(style_of(STDOUT_FILENO, unicode)),
      err_style_(style_of(STDERR_FILENO, unicode)) {}

style console::out_style() const {
  return diverted_ ? err_style() : with_width(out_style_, STDOUT_FILENO);
}

style console::err_style() const {
  return with_width(err_style_, STDERR_FILENO);
}

void console::print(std::string_view text) {
  if (diverted_) return note(text);
  clear_activity();
  if (out_failure_ == 0) out_failure_ = write_all(STDOUT_FILENO, text);
  // Ctrl-C cuts one output short, but the next command of a shell can write again.
  if (out_failure_ == EINTR && out_style_.terminal) out_failure_ = 0;
}

void console::print_json(std::string_view text) {
  print(escape_json(text) + '\n');
}

void console::note(std::string_view text) {
  clear_activity();
  write_all(STDERR_FILENO, text);
}

void console::warn(std::string_view message) {
  note(err_style_.yellow("warning:") + ' ' + protocol::escape_text(message) + '\n');
}

void console::show_activity(std::string_view text, std::size_t frame) {
  // A line that wrapped could not be erased. The margin leaves room for an echoed ^C.
  const auto room = std::max<std::size_t>(err_style().columns, 5) - 5;
  write_all(STDERR_FILENO, '\r' + spinner(err_style_, frame) + ' ' +
                               fit(protocol::escape_line(text), room) + "\x1b[K");
  activity_shown_ = true;
}

void console::clear_activity() {
  if (activity_shown_) write_all(STDERR_FILENO, "\r\x1b[K");
  activity_shown_ = false;
}

int console::write_all(int fd, std::string_view text) const {
  while (!text.empty()) {
    const auto written = write(fd, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd writable{fd, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
    if (!text.empty() && loop_.interrupted()) return EINTR;
  }
  return 0;
}

std::string escape_json(std::string_view text) {
  const auto is_plain = [](unsigned char byte) { return byte < 0x7f; };
  std::string out;
  out.reserve(text.size() + 1);
  out.append(text.begin(), std::ranges::find_if_not(text, is_plain));
  for (std::size_t at = out.size(); at < text.size();) {
    const unsigned lead = static_cast<unsigned char>(text[at]);
    // Every character that needs an escape starts with one of these bytes.
    const std::size_t length = lead == 0xe2 ? 3 : lead == 0xc2 ? 2 : 1;
    const auto character = text.substr(at, length);
    at += length;
    if ((length == 1 && lead != 0x7f) || protocol::escape_line(character) == character) {
      out += character;
      continue;
    }
    unsigned code = length == 1 ? lead : lead & 0x1fU;
    for (const char byte : character.substr(1)) code = code << 6U | (byte & 0x3fU);
    std::array<char, 12> escape{};
    std::snprintf(escape.data(), escape.size(), "\\u%04x", code);
    out += escape.data();
  }
  return out;
}

}  // namespace troupe::cli
