
#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/demo/servers.hpp"
#include "apps/troupe/demo/tour.hpp"
#include "apps/troupe/output/private_folder.hpp"
#include "apps/troupe/shell/shell.hpp"

namespace troupe::cli::commands {
namespace {

result<int> tour_and_shell(session& current) {
  const auto toured = run_tour(current);
  if (!toured && toured.error().code != errc::cancelled) return toured.error();
  // At a terminal, Ctrl-C only skips the rest of the tour.
  if (current.is_interactive()) current.loop.clear_interrupt();
  if (current.loop.interrupted()) return error{.code = errc::cancelled, .message = "cancelled"};
  shell_options options{.greeting = invitation(current.screen.err_style())};
  if (const auto servers = current.host().servers().get())
    for (const auto& each : *servers)
      if (each.status != server_status::idle) options.already_shown.insert(each.name);
  return run_shell(current, options);
}

result<int> run_demo(session& current, const invocation& line) {
  private_folder files;
  const auto folder = files.path();
  if (!folder) return folder.error();
  if (const auto opened = current.open(demo_config(*folder), line); !opened) return opened.error();
  auto status = tour_and_shell(current);
  // The servers must be gone before their folder is.
  current.close();
  return status;
}

result<int> run_demo_server(session& current, const invocation& line) {
  current.loop.release_signals();
  const auto served = serve_demo(line.value("NAME"));
  return served ? result<int>{0} : served.error();
}

}  // namespace

command demo() {
  return {.name = "demo",
          .summary = "Take a short tour on bundled servers, then try the shell",
          .details = "Needs no network and reads no configuration. Ctrl-C skips the tour.",
          .only_in = place::command_line,
          .needs = needs::nothing,
          .run = run_demo};
}

command demo_server() {
  return {.name = "demo-server",
          .parameters = {{.name = "NAME", .arity = arity::required}},
          .only_in = place::command_line,
          .needs = needs::nothing,
          .run = run_demo_server};
}

}  // namespace troupe::cli::commands
