#include "apps/troupe/dispatch.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "apps/troupe/output/advice.hpp"
#include "apps/troupe/output/failure.hpp"
#include "apps/troupe/session/inline_server.hpp"
#include "apps/troupe/session/logging.hpp"
#include "apps/troupe/syntax/help.hpp"
#include "apps/troupe/syntax/parser.hpp"
#include "apps/troupe/syntax/words.hpp"
#include "config/defaults.hpp"
#include "protocol/json/writer.hpp"
#include "services/daemon/runtime_access.hpp"
#include "services/daemon/service/exit_deadline.hpp"
#include "transports/os/process_attributes.hpp"

namespace troupe::cli {
namespace {

int report(command_context& current, const error& failure) {
  if (current.json)
    current.screen.print_json(failure_json(failure));
  else
    current.screen.note(failure_text(failure, current.screen.err_style()));
  return exit_status(failure.code);
}

int print_version(command_context& current) {
  return current.succeed(protocol::object_writer{}.string("version", version()).str(),
                         "troupe " + std::string{version()} + '\n');
}

result<void> read_membership(command_context& current, const invocation& line) {
  current.joins = line.has("--join");
  if (current.joins && line.has("--cluster-listen"))
    return usage_error(
        "a process either joins a coordinator (--join) or is one (--cluster-listen)");
  const auto* option = current.joins ? "--join" : "--cluster-listen";
  if (line.has(option) && line.value(option).empty())
    return usage_error(std::string{option} + " takes HOST:PORT");
  if (!line.has(option) && !line.has("--tls-dir")) return {};
  if (line.command->name == "attach" || line.command->name == "daemon")
    return usage_error(
        "the daemon is never part of a cluster; `troupe --join HOST:PORT serve --stdio` gives an "
        "agent a cluster's servers");
  if (line.command->name == "doctor")
    return usage_error(
        "doctor examines only this machine's own servers; for a cluster's, use `list` and `cluster "
        "status`");
  current.membership = {line.value("--tls-dir"), line.value(option)};
  return {};
}

/// Runs for every command, so that a wrong value is refused even where it would have no effect.
result<void> read_global_options(command_context& current, const invocation& line) {
  current.sources = {.project_dir = line.value("--project"), .files = line.values("--config")};
  if (line.has("--import")) current.sources.imports = split_at_commas(line.values("--import"));
  config here{.project_dir = current.sources.project_dir};
  configuration::complete(here);
  current.project_dir = here.project_dir;
  current.environment = here.environment.value_or(string_map{});
  if (line.has("--log-level")) {
    const auto level = log_level_named(line.value("--log-level"));
    if (!level) return level.error();
    current.logs_from = *level;
  }
  return read_membership(current, line);
}

result<int> run_outside_shell(command_context& current, const invocation& line) {
  if (const auto read = read_global_options(current, line); !read) return read.error();
  if (line.command->needs != needs::nothing && !line.has("--gateway")) {
    auto loaded = line.has_inline_server() ? inline_configuration(line, current.sources)
                                           : current.read_configuration();
    if (!loaded) return loaded.error();
    if (current.membership) current.membership->is_command = true;
    if (const auto opened = current.open(std::move(*loaded), line); !opened) return opened.error();
  }
  return line.command->run(current, line);
}

/// A shell whose daemon has ended joins the next one, or else runs the servers itself.
result<void> replace_lost_daemon(command_context& current) {
  current.daemon.leave();
  auto joined = current.join_daemon(true);
  current.daemon.set_busy(true);
  if (current.daemon.is_joined()) return joined;
  current.screen.note("The daemon has stopped, so this shell now runs its own servers.\n");
  return current.await(services::use_local_supervisor(current.host()), "starting");
}

result<int> run_in_shell(command_context& current, const invocation& line) {
  current.daemon.set_busy(true);
  const auto ready =
      current.daemon.has_lost_daemon() ? replace_lost_daemon(current) : result<void>{};
  auto outcome = ready ? line.command->run(current, line) : ready.error();
  current.daemon.set_busy(false);
  return outcome;
}

result<int> execute(command_context& current, const invocation& line) {
  if (line.has("--version")) return print_version(current);
  if (line.has("--help")) return print_help(current, line.command);
  if (line.command == nullptr) {
    if (current.json) return usage_error("no command given");
    current.screen.note(help_text(nullptr, current.where, current.screen.err_style()));
    return exit_status(errc::usage);
  }
  auto outcome =
      (current.where == command_source::shell ? run_in_shell : run_outside_shell)(current, line);
  if (!outcome && outcome.error().code == errc::needs_auth && line.has("--url") &&
      line.has_inline_server()) {
    auto failure = outcome.error();
    const auto advice = std::string{"troupe login "} + inline_server_name;
    if (const auto at = failure.message.find(advice); at != std::string::npos)
      failure.message.replace(at, advice.size(), "troupe login --url URL");
    return failure;
  }
  if (outcome || outcome.error().code != errc::unknown_server || line.has("--gateway"))
    return outcome;
  return with_import_advice(current, outcome.error(), line.values("SERVER"));
}

/// Keeps other files from taking the number of a standard stream that was closed.
void reserve_standard_streams() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDONLY);
}

/// Makes `TROUPE_HOME` absolute, because the daemon runs in another folder.
void anchor_home() {
  if (const char* home = std::getenv("TROUPE_HOME"); home != nullptr && *home != 0 && *home != '/')
    setenv("TROUPE_HOME", configuration::absolute_path(home).c_str(), 1);
}

}  // namespace

int run_command(command_context& current, const std::vector<std::string>& words) {
  const auto line = parse(words, current.where);
  const bool was_json = current.json;
  current.json = was_json || (line ? line->has("--json") : asks_for_json(words));
  const auto outcome = line ? execute(current, *line) : line.error();
  const int status = outcome ? *outcome : report(current, outcome.error());
  current.json = was_json;
  return status;
}

int run_line(command_context& current, std::string_view line) {
  auto split = split_words(line);
  if (split.open_quote != 0)
    return report(current,
                  usage_error(std::string{"the line ends before the closing "} + split.open_quote));
  if (split.open_escape) return report(current, usage_error("the line ends in a backslash"));
  // Error messages suggest whole command lines, and people paste those into the shell too.
  if (split.words.size() > 1 && split.words.front() == "troupe")
    split.words.erase(split.words.begin());
  return split.words.empty() ? 0 : run_command(current, split.words);
}

int print_help(command_context& current, const command* target) {
  return current.succeed(
      protocol::object_writer{}.string("help", help_text(target, current.where, {})).str(),
      help_text(target, current.where, current.screen.out_style()));
}

int run_program(const std::vector<std::string>& arguments) {
  reserve_standard_streams();
  anchor_home();
  transports::export_process_attributes();
  command_context current{use_utf8_locale()};
  const int status = run_command(current, arguments);
  const int lost = current.screen.out_failure();
  daemon::set_exit_deadline(current.shutdown_grace, status == 0 && lost != 0 ? 1 : status);
  if (lost == 0) return status;
  // A reader such as `head` closes the pipe on purpose, so that is not reported.
  if (lost != EPIPE)
    current.screen.note(
        failure_text({.message = std::string{"cannot write the output: "} + std::strerror(lost)},
                     current.screen.err_style()));
  return status != 0 ? status : 1;
}

}  // namespace troupe::cli
