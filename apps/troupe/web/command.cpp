#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "apps/troupe/terminal/browser.hpp"
#include "apps/troupe/web/demo.hpp"
#include "config/defaults.hpp"
#include "protocol/json/writer.hpp"

namespace troupe::cli::commands {
namespace {

result<troupe::web::listen_options> listen_options_in(const invocation& line) {
  for (const std::string option : {"--listen", "--cert-file", "--key-file", "--public-url"})
    if (line.has(option) && line.value(option).empty())
      return usage_error(option + " needs a value");
  for (const std::string option : {"--cert-file", "--key-file", "--public-url", "--plain-http"})
    if (line.has(option) && !line.has("--listen"))
      return usage_error(option + " goes with --listen");
  if (line.has("--cert-file") != line.has("--key-file"))
    return usage_error("HTTPS needs both --cert-file and --key-file");
  if (line.has("--plain-http") && (line.has("--cert-file") || !line.has("--public-url")))
    return usage_error("--plain-http goes with the proxy's --public-url, in place of --cert-file");
  const auto file = [&](const char* option) {
    return line.has(option) ? configuration::absolute_path(line.value(option)) : "";
  };
  return troupe::web::listen_options{line.value("--listen"), file("--cert-file"),
                                     file("--key-file"), line.value("--public-url"),
                                     line.has("--plain-http")};
}

result<int> stop_workspace(command_context& current) {
  // A daemon that is started later would otherwise serve it again.
  const auto started = start_daemon(current);
  const auto was_served = started ? current.daemon.stop_workspace() : started.error();
  if (!was_served) return was_served.error();
  return current.succeed(protocol::object_writer{}.boolean("stopped", *was_served).str(),
                         *was_served ? "The workspace is no longer served. Chats go on.\n"
                                     : "The workspace was not being served.\n");
}

result<int> run_web(command_context& current, const invocation& line) {
  for (const std::string option : {"--config", "--import", "--join", "--tls-dir"})
    if (line.has(option))
      return usage_error("the workspace runs in the daemon, which does not take " + option);
  if (line.has("--stop") && (line.has("--listen") || line.has("--demo")))
    return usage_error("--stop takes no other option");
  auto listen = listen_options_in(line);
  if (!listen) return listen.error();
  if (line.has("--stop")) return stop_workspace(current);
  troupe::web::open_request asked{std::move(*listen), current.project_dir, current.environment};
  auto ready = line.has("--demo") ? prepare_demo(asked) : result<void>{};
  if (ready) ready = start_daemon(current);
  const auto link = ready ? current.daemon.open_workspace(asked) : ready.error();
  if (!link) return link.error();
  const bool is_opened = !line.has("--no-browser") && open_in_browser(*link, current.environment);
  if (!current.json)
    current.screen.note(is_opened ? "The workspace is opening in your browser, by this link:\n"
                                  : "Open this link in your browser, within 15 minutes:\n");
  const int status =
      current.succeed(protocol::object_writer{}.string("url", *link).str(), *link + '\n');
  if (!current.json)
    current.screen.note("It logs one browser in. Run `troupe web` again for another.\n");
  return status;
}

}  // namespace

command web() {
  return {
      .name = "web",
      .summary = "Open the workspace in a browser",
      .details =
          "The daemon serves the page, and is started if need be. The link works once. Chats\n"
          "and terminals go on when the page is closed. Beyond loopback the page needs TLS.",
      .parameters = {{"--listen", "HOST:PORT", "Serve it there, and not on a loopback port"},
                     {.name = "--no-browser", .help = "Only print the link"},
                     {.name = "--demo", .help = "Open a scratch project with a scripted engine"},
                     {"--cert-file", "FILE", "The certificate chain for HTTPS, in PEM"},
                     {"--key-file", "FILE", "Its private key"},
                     {"--public-url", "URL", "The address that browsers use, if it is another"},
                     {.name = "--plain-http", .help = "Leave TLS to a proxy in front"},
                     {.name = "--stop", .help = "Stop serving it, and end its terminals"}},
      .only_in = command_source::command_line,
      .needs = needs::nothing,
      .run = run_web};
}

}  // namespace troupe::cli::commands
