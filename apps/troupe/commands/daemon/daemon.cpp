#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/commands/serving/operator_log.hpp"
#include "apps/troupe/session/copies.hpp"
#include "apps/troupe/session/session.hpp"
#include "protocol/json/view.hpp"
#include "protocol/text/text.hpp"
#include "services/daemon/service/daemon_process.hpp"
#include "services/daemon/service/exit_deadline.hpp"
#include "services/daemon/service/log.hpp"

namespace troupe::cli::commands {
namespace {

using daemon::instance_lock;

std::vector<std::string> daemon_actions(const completion_context& /*context*/) {
  return {"start", "stop", "restart", "status"};
}

std::string status_text(const json_text& status, const style& theme) {
  const protocol::json_view view{status};
  const auto text = [](protocol::json_view value) {
    return protocol::escape_line(value.string().value_or(std::string{value.text()}));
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
  const auto copies = copies_in(status);
  if (!copies.empty()) out += theme.dim("SERVERS") + '\n';
  for (const auto& copy : copies)
    out += "  " + theme.bold(protocol::escape_line(copy.info.name)) + ", " + describe(copy) + '\n';
  return out;
}

/// One `troupe daemon ACTION`.
class daemon_command {
 public:
  explicit daemon_command(session& current, bool quiet = false)
      : current_(current), quiet_(quiet) {}

  result<int> status() {
    const auto found = ask_status();
    if (!found) return found.error();
    if (found->empty()) return say(*found, "No daemon is running.\n"), 1;
    return say(*found, status_text(*found, current_.screen.out_style()));
  }

  /// The turn is held from the stop to the start, so that no relay of another version gets between.
  result<int> change(bool stops, bool starts) {
    const auto locks = instance_lock::open(folder_);
    auto startup_lock = locks ? locks->lock_startup(keep_waiting()) : locks.error();
    if (!startup_lock) return startup_lock.error();
    auto request = request_for(stops ? "stop" : "status");
    const auto old =
        ask_daemon(current_.loop, environment_, starts ? request.add("restart", "1") : request);
    if (!old) return old.error();
    if (*old && !stops) return announce("The daemon is already running");
    auto lock = locks->acquire(keep_waiting());
    if (!lock) return lock.error();
    if (!starts) return say({}, *old ? "Stopped the daemon.\n" : "No daemon is running.\n");
    // A service manager that holds the socket starts the next daemon itself.
    if (transports::unique_fd managed{
            stops ? daemon::control::dial(folder_.path.c_str(), folder_.is_in_shared_dir) : -1}) {
      *lock = {};
    } else if (const auto started = detach(*locks, std::move(*lock)); !started) {
      return started.error();
    }
    *startup_lock = {};
    return announce(*old ? "Restarted the daemon" : "Started the daemon");
  }

  result<int> run_in_foreground() {
    auto given = acquire_handles();
    const auto ended =
        given ? daemon::run(std::move(*given), environment_, audit_line) : given.error();
    return ended ? result<int>{0} : ended.error();
  }

 private:
  result<daemon::startup_handles> acquire_handles() {
    const auto locks = instance_lock::open(folder_);
    if (!locks) return locks.error();
    // Needs no turn, which is likely to be with the very client that the socket woke us for.
    if (auto activated = daemon::activated_listener(environment_)) {
      auto lock = locks->acquire(keep_waiting());
      if (!lock) return lock.error();
      return daemon::startup_handles{std::move(activated), std::move(*lock), false};
    }
    const auto startup_lock = locks->lock_startup(keep_waiting());
    const auto rival = startup_lock ? ask_status() : startup_lock.error();
    if (!rival) return rival.error();
    if (!rival->empty())
      return usage_error("a daemon is already running; `troupe daemon stop` ends it");
    auto lock = locks->acquire(keep_waiting());
    auto listener = lock ? locks->listen() : lock.error();
    if (!listener) return listener.error();
    return daemon::startup_handles{std::move(*listener), std::move(*lock)};
  }

  /// Long enough for a drain, and for the servers to stop after it.
  instance_lock::wait_condition keep_waiting() {
    const auto loaded = load_config("/");
    const auto rules = loaded ? loaded->settings : settings{};
    const auto drain = rules.gateway.drain_timeout;
    const auto end = steady_clock::now() + drain + daemon::exit_timeout(rules.shutdown_grace) +
                     std::chrono::seconds{5};
    return [this, drain, end] {
      return !current_.loop.interrupted() && (drain.count() == 0 || steady_clock::now() < end);
    };
  }

  /// Keeps no copy of the socket, so that a daemon that fails to start hangs up on its clients.
  result<void> detach(const instance_lock& locks, transports::unique_fd lock) {
    auto listener = locks.listen();
    if (!listener) return listener.error();
    if (daemon::is_under_keeper()) current_.screen.warn(daemon::under_keeper_warning);
    return daemon::detach({std::move(*listener), std::move(lock)}, environment_);
  }

  /// Empty if no daemon runs.
  result<json_text> ask_status() {
    const auto answer = ask_daemon(current_.loop, environment_, request_for("status"));
    if (!answer) return answer.error();
    return *answer ? json_text::parse((*answer)->fields["json"]) : json_text{};
  }

  result<int> announce(const std::string& news) {
    const auto found = ask_status();
    if (!found) return found.error();
    if (const auto log = daemon::log_path(environment_); found->empty())
      return error{errc::unreachable, "the daemon ended at once; see " + (log ? *log : "its log")};
    return say(*found, news + ", as process " +
                           std::string{protocol::json_view{*found}["pid"].text()} + ".\n");
  }

  int say(const json_text& found, const std::string& for_people) {
    if (quiet_) return 0;
    if (current_.json)
      current_.screen.print_json(found.empty() ? R"({"running":false})" : found.text());
    else
      current_.screen.print(for_people);
    return 0;
  }

  session& current_;
  const bool quiet_;
  const string_map environment_ = current_.environment;
  const daemon::daemon_folder folder_ = daemon::daemon_folder_of(environment_, geteuid());
};

result<int> run_daemon(session& current, const invocation& line) {
  const auto action = line.value("ACTION");
  if (const auto known = require_choice("daemon", action, daemon_actions({})); !known)
    return known.error();
  if (line.has("--config")) return usage_error("--config never goes through the daemon");
  if (line.has("--foreground") && action != "start")
    return usage_error("--foreground goes with start");
  daemon_command runner{current};
  if (line.has("--foreground")) return runner.run_in_foreground();
  if (action == "status") return runner.status();
  return runner.change(action != "start", action != "stop");
}

result<int> run_daemon_process(session& current, const invocation& /*line*/) {
  auto given = daemon::inherited_handles();
  const auto ended =
      given ? daemon::run(std::move(*given), current.environment, audit_line) : given.error();
  return ended ? result<int>{0} : ended.error();
}

}  // namespace

result<void> start_daemon(session& current) {
  const auto started = daemon_command{current, true}.change(false, true);
  return started ? result<void>{} : started.error();
}

command daemon_control() {
  return {
      .name = "daemon",
      .summary = "Control the daemon, which shares servers between agents and commands",
      .details =
          "While it runs, the other commands use its servers, so their state lasts. stop and\n"
          "restart let running calls end first. status exits with 1 if none runs.",
      .parameters = {{"ACTION", "", "start, stop, restart or status", arity::required,
                      daemon_actions},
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
