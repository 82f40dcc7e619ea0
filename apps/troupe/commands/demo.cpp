
#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/demo/cluster_tour.hpp"
#include "apps/troupe/demo/servers.hpp"
#include "apps/troupe/demo/tour.hpp"
#include "apps/troupe/output/private_temp_folder.hpp"
#include "apps/troupe/shell/shell.hpp"

namespace troupe::cli::commands {
namespace {

result<int> shell_after(const result<void>& toured, command_context& current,
                        std::string greeting) {
  if (!toured && toured.error().code != errc::cancelled) return toured.error();
  // At a terminal, Ctrl-C only skips the rest of the tour.
  if (current.is_interactive()) current.loop.clear_interrupt();
  if (current.loop.interrupted()) return error{.code = errc::cancelled, .message = "cancelled"};
  shell_options options{.greeting = std::move(greeting)};
  if (const auto servers = current.host().servers().get())
    for (const auto& each : *servers)
      if (each.status != server_status::idle) options.already_shown.insert(each.name);
  return run_shell(current, options);
}

result<int> run_demo(command_context& current, const invocation& line) {
  private_temp_folder files;
  const auto folder = files.path();
  if (!folder) return folder.error();
  if (current.membership) return usage_error("the demo has servers of its own; try demo --cluster");
  demo_cluster nodes;
  const bool spread = line.has("--cluster");
  auto bundled = spread ? nodes.start(current, *folder) : demo_config(*folder);
  if (const auto opened = bundled ? current.open(std::move(*bundled), line) : bundled.error();
      !opened)
    return opened.error();
  const auto theme = current.screen.err_style();
  auto status =
      spread ? shell_after(nodes.tour(current), current, demo_cluster::shell_suggestions(theme))
             : shell_after(run_tour(current), current, shell_suggestions(theme));
  // The servers must be gone before their folder is.
  current.close();
  return status;
}

result<int> run_demo_server(command_context& current, const invocation& line) {
  current.loop.release_signals();
  const auto served = serve_demo(line.value("NAME"));
  return served ? result<int>{0} : served.error();
}

}  // namespace

command demo() {
  return {
      .name = "demo",
      .summary = "Take a short tour on bundled servers, then try the shell",
      .details = "Needs no network and reads no configuration. Ctrl-C skips the tour.",
      .parameters = {{.name = "--cluster",
                      .help = "Start two nodes on loopback, kill one and watch its servers move"}},
      .only_in = command_source::command_line,
      .needs = needs::nothing,
      .run = run_demo};
}

command demo_server() {
  return {.name = "demo-server",
          .parameters = {{.name = "NAME", .arity = arity::required}},
          .only_in = command_source::command_line,
          .needs = needs::nothing,
          .run = run_demo_server};
}

}  // namespace troupe::cli::commands
