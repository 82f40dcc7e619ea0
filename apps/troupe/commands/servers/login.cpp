#include <unistd.h>

#include <memory>

#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/editing/line_editor.hpp"
#include "apps/troupe/output/servers.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "apps/troupe/terminal/browser.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli::commands {
namespace {

/// A line of input that is no terminal; none at its end, after a signal or once the login is over.
std::optional<std::string> read_piped_address(event_loop& loop, const pending<void>& login) {
  constexpr std::size_t longest = std::size_t{64} << 10;
  std::string line;
  while (!login.ready() && !loop.interrupted() && line.size() < longest) {
    loop.run_posted();
    if (!loop.wait(std::nullopt, STDIN_FILENO)) continue;
    char byte = 0;
    const auto count = ::read(STDIN_FILENO, &byte, 1);
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (count <= 0) return line.empty() ? std::nullopt : std::optional{line};
    if (byte == '\n') return line;
    line += byte;
  }
  return std::nullopt;
}

/// Returns once an address was accepted or none will come. The browser can come back meanwhile.
void take_pasted_address(command_context& current, const pending<void>& login) {
  std::optional<line_editor> editor;
  if (current.is_interactive()) editor.emplace(current.loop, current.screen);
  current.screen.note(
      "If the browser is on another machine, it will end at a page that does not load.\n"
      "Paste that page's address here.\n");
  while (const auto address = editor ? editor->ask("Address:", [&] { return login.ready(); })
                                     : read_piped_address(current.loop, login)) {
    if (protocol::trim(*address).empty()) continue;
    const auto taken = current.host().paste_redirect(*address).get();
    if (taken || login.ready()) return;
    current.screen.warn(taken.error().message);
  }
}

void guide_login(command_context& current, const invocation& line, const pending<void>& login,
                 const std::string& link) {
  const bool by_hand = line.has("--no-browser");
  const bool opened = !by_hand && open_in_browser(link, current.environment);
  current.screen.note((opened ? "Log in with the browser that is opening, or at this address:\n\n  "
                              : "Open this address to log in:\n\n  ") +
                      current.screen.err_style().cyan(link) + "\n\n");
  // Any other input is a script's, or belongs to whoever started this command.
  if (current.is_interactive() || (by_hand && current.where == command_source::command_line))
    take_pasted_address(current, login);
}

result<int> run_login(command_context& current, const invocation& line) {
  const auto name = line.value("SERVER");
  const auto link = std::make_shared<std::string>();
  const auto show = [&loop = current.loop, link](const auto& shown) {
    loop.post([link, shown] { *link = shown; });
  };
  const auto login =
      current.host().login(name, {.on_link = show, .confirmed_issuer = line.value("--issuer")});
  login.then([&loop = current.loop](const result<void>&) { loop.wake(); });
  const auto doing = "logging in to " + name;
  if (current.wait_until([&] { return login.ready() || !link->empty(); }, doing) && !login.ready())
    guide_login(current, line, login, *link);
  if (const auto done = current.await(login, doing); !done) return done.error();

  current.screen.note("Logged in to " + in_quotes(name) + ".\n");
  const auto server = current.await(current.host().connect(name), "connecting to " + name);
  if (!server) return server.error();
  print_servers(current, {*server});
  return 0;
}

result<int> run_logout(command_context& current, const invocation& line) {
  const auto name = line.value("SERVER");
  const auto done = current.await(current.host().logout(name), "logging out of " + name);
  if (!done) return done.error();
  return current.succeed(protocol::object_writer{}.string("loggedOut", name).str(),
                         "Logged out of " + in_quotes(name) + ".\n");
}

}  // namespace

command login() {
  return {
      .name = "login",
      .summary = "Log in to a remote server",
      .details =
          "Opens the server's login page and keeps the token, which is refreshed from then on.\n"
          "Over SSH, open the link yourself and paste the address where the browser ends up.",
      .parameters = with_inline_server(
          {server_operand("The server to log in to", arity::required),
           {"--no-browser", "", "Only print the link"},
           {"--issuer", "URL",
            "Confirm that the entry's secret may go to this authorization server"}}),
      .run = run_login};
}

command logout() {
  return {.name = "logout",
          .summary = "Forget a server's login",
          .details = "Also asks the authorization server to revoke it.",
          .parameters =
              with_inline_server({server_operand("The server to log out of", arity::required)}),
          .run = run_logout};
}

}  // namespace troupe::cli::commands
