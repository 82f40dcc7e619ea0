#include "apps/troupe/shell/shell.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

#include "apps/troupe/dispatch.hpp"
#include "apps/troupe/editing/line_editor.hpp"
#include "apps/troupe/output/failure.hpp"
#include "apps/troupe/output/servers.hpp"
#include "apps/troupe/shell/recent_host_events.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

/// Reads stdin a line at a time, and runs posted jobs while it waits.
class stdin_line_reader {
 public:
  explicit stdin_line_reader(event_loop& loop) : loop_(loop) {}

  /// None at the end of input or after a signal.
  std::optional<std::string> read() {
    std::string line;
    while (!loop_.interrupted()) {
      const auto end = unread_.find('\n');
      line += unread_.substr(0, end);
      unread_.remove_prefix(end == std::string_view::npos ? unread_.size() : end + 1);
      if (end != std::string_view::npos) return line;
      loop_.run_posted();
      if (!loop_.wait(std::nullopt, STDIN_FILENO)) continue;
      const auto count = ::read(STDIN_FILENO, buffer_.data(), buffer_.size());
      if (count > 0)
        unread_ = {buffer_.data(), static_cast<std::size_t>(count)};
      else if (count == 0 || (errno != EINTR && errno != EAGAIN))
        return line.empty() ? std::nullopt : std::optional{line};
    }
    return std::nullopt;
  }

 private:
  event_loop& loop_;
  std::array<char, 4096> buffer_{};
  std::string_view unread_;
};

bool should_continue(const command_context& current) {
  return !current.leaving && current.screen.out_failure() == 0;
}

int run_script(command_context& current) {
  stdin_line_reader script{current.loop};
  int last_failure = 0;
  while (should_continue(current)) {
    const auto line = script.read();
    if (!line) break;
    if (const int status = run_line(current, *line); status != 0) last_failure = status;
  }
  return current.loop.interrupted() ? exit_status(errc::cancelled) : last_failure;
}

completion_context names_on_offer(command_context& current) {
  completion_context context{.tools = current.callable_tools(), .shell = &current};
  if (const auto servers = current.host().servers().get())
    for (const auto& each : *servers) context.servers.push_back(each.name);
  return context;
}

std::string prompt_for(command_context& current) {
  if (current.scopes().at_main()) return "troupe>";
  return "troupe:" + protocol::escape_line(current.scope().name()) + '>';
}

int run_interactively(command_context& current, const shell_options& options) {
  line_editor editor{current.loop, current.screen, [&](std::string_view text) {
                       return complete(text, names_on_offer(current));
                     }};
  auto history = options.history;
  if (history)
    for (const auto& line : history->load()) editor.remember(line);
  current.screen.note(options.greeting);

  while (should_continue(current)) {
    current.questions.announce_arrivals(true);
    const auto line = editor.read(prompt_for(current));
    current.questions.announce_arrivals(false);
    if (!line) break;
    // As in other shells, a leading space keeps a line with a secret out of the history.
    if (!line->empty() && !line->starts_with(' ')) {
      editor.remember(*line);
      if (const auto saved = history ? history->append(*line) : result<void>{}; !saved) {
        current.screen.warn(saved.error().message);
        history.reset();
      }
    }
    run_line(current, *line);
    while (!current.loop.interrupted() && current.questions.ask_next()) current.loop.run_posted();
    if (current.loop.interrupted()) current.questions.cancel_all();
  }
  return current.loop.interrupted() ? exit_status(errc::cancelled) : 0;
}

}  // namespace

int run_shell(command_context& current, const shell_options& options) {
  current.where = command_source::shell;
  auto& screen = current.screen;
  const auto changes = current.host().on_status([&, known = options.already_shown](
                                                    const server_info& server) mutable {
    // A subscription begins with each server's present status.
    if (known.erase(server.name) > 0 || server.status == server_status::connecting) return;
    current.loop.post([&screen, server] { screen.note(status_line(server, screen.err_style())); });
  });
  recent_host_events events{current.host()};
  current.events = &events;
  current.host().start();
  const int status =
      current.is_interactive() ? run_interactively(current, options) : run_script(current);
  current.events = nullptr;
  return status;
}

}  // namespace troupe::cli
