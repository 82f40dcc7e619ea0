#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/commands/serving/serve_log_writer.hpp"
#include "apps/troupe/output/servers.hpp"
#include "apps/troupe/schema/schema.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "apps/troupe/web/front_end.hpp"
#include "protocol/text/text.hpp"
#include "services/daemon/client/start_stop.hpp"
#include "services/daemon/service/log.hpp"

namespace troupe::cli::commands {
namespace {

std::string status_text(const json_text& status, const style& theme) {
  const protocol::json_view view{status};
  const auto text = [](protocol::json_view value) {
    return protocol::escape_line(spelling(value));
  };
  auto out = "The daemon runs as process " + text(view["pid"]) + ", with Troupe " +
             text(view["version"]) + ".\nIts log is " + text(view["log"]) + ".\n";
  if (!view["version"].is(version()))
    out +=
        "This is Troupe " + std::string{version()} + "; `troupe daemon restart` switches to it.\n";
  std::string clients;
  for (const auto& [key, each] : view["clients"].elements()) {
    clients += "  client-" + text(each["id"]) + ": " + text(each["kind"]) + ", process " +
               text(each["pid"]);
    if (!each["project"].empty()) clients += ", in " + text(each["project"]);
    clients += each["server"].empty() ? "\n" : ", for " + text(each["server"]) + '\n';
  }
  if (!clients.empty()) out += theme.dim("CLIENTS") + '\n' + clients;
  const auto copies = daemon::copies_in(status);
  if (!copies.empty()) out += theme.dim("SERVERS") + '\n';
  for (const auto& copy : copies)
    out += "  " + theme.bold(protocol::escape_line(copy.info.name)) + ", " + describe(copy) + '\n';
  return out;
}

int print_daemon(command_context& current, const json_text& status, const std::string& for_people) {
  return current.succeed(status.empty() ? R"({"running":false})" : status.text(), for_people);
}

result<int> show_daemon_status(command_context& current) {
  const auto status = current.daemon.status();
  if (!status) return status.error();
  if (status->empty()) return print_daemon(current, {}, "No daemon is running.\n"), 1;
  return print_daemon(current, *status, status_text(*status, current.screen.out_style()));
}

/// The status of a daemon that has just been started.
result<json_text> new_daemon_status(const command_context& current) {
  auto status = current.daemon.status();
  if (!status || !status->empty()) return status;
  return error{errc::unreachable, "the daemon ended at once; see " +
                                      daemon::log_path(current.environment).value_or("its log")};
}

result<int> be_the_daemon(command_context& current, result<daemon::startup_handles> given) {
  const auto ended =
      given ? daemon::run(std::move(*given), current.environment, audit_line, workspace_front_end())
            : given.error();
  return ended ? result<int>{0} : ended.error();
}

result<int> run_daemon(command_context& current, const invocation& line) {
  const auto action = line.value("ACTION");
  if (line.has("--config")) return usage_error("--config never goes through the daemon");
  if (line.has("--foreground") && action != "start")
    return usage_error("--foreground goes with start");
  const auto& client = current.daemon;
  if (line.has("--foreground"))
    return be_the_daemon(current, daemon::acquire_startup_handles(client));
  if (action == "status") return show_daemon_status(current);

  const auto was_running = action == "start"  ? daemon::start(client)
                           : action == "stop" ? daemon::stop(client)
                                              : daemon::restart(client);
  if (!was_running) return was_running.error();
  if (action == "stop")
    return print_daemon(current, {},
                        *was_running ? "Stopped the daemon.\n" : "No daemon is running.\n");
  const auto status = new_daemon_status(current);
  if (!status) return status.error();
  const std::string news = !*was_running       ? "Started the daemon"
                           : action == "start" ? "The daemon is already running"
                                               : "Restarted the daemon";
  return print_daemon(
      current, *status,
      news + ", as process " + spelling(protocol::json_view{*status}["pid"]) + ".\n");
}

result<int> run_daemon_process(command_context& current, const invocation& /*line*/) {
  return be_the_daemon(current, daemon::inherited_handles());
}

}  // namespace

result<void> start_daemon(command_context& current) {
  const auto started = daemon::start(current.daemon);
  const auto status = started ? new_daemon_status(current) : started.error();
  return status ? result<void>{} : status.error();
}

command daemon_control() {
  return {
      .name = "daemon",
      .summary = "Control the daemon, which shares servers between agents and commands",
      .details =
          "While it runs, the other commands use its servers, so their state lasts. stop and\n"
          "restart let running calls end first. status exits with 1 if none runs.",
      .parameters = {action_operand({"start", "stop", "restart", "status"}),
                     {.name = "--foreground", .help = "With start: be the daemon, as for systemd"}},
      .only_in = command_source::command_line,
      .needs = needs::nothing,
      .run = run_daemon};
}

command daemon_process() {
  return {.name = daemon::detached_command,
          .only_in = command_source::command_line,
          .needs = needs::nothing,
          .run = run_daemon_process};
}

}  // namespace troupe::cli::commands
