#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include <troupe/cluster.hpp>
#include <troupe/host.hpp>

#include "apps/troupe/questions/prompter.hpp"
#include "apps/troupe/session/shell_scope_set.hpp"
#include "apps/troupe/syntax/command.hpp"
#include "apps/troupe/terminal/console.hpp"
#include "apps/troupe/terminal/event_loop.hpp"
#include "services/daemon/client/cli_daemon_client.hpp"

namespace troupe::cli {

class recent_host_events;

/// The `--timeout` of a command, which all its waits share. It is paused during a question.
struct time_limit {
  /// Zero means none.
  milliseconds length{0};
  steady_clock::time_point start = steady_clock::now();

  deadline end() const { return length.count() > 0 ? deadline{start + length} : std::nullopt; }
};

/// Says what a command is waiting for, beside the spinner and in a timeout's message.
class spinner_label {
 public:
  spinner_label(const char* text) : text_(text) {}
  spinner_label(std::string text) : text_(std::move(text)) {}
  /// For a text that changes. It is asked for each frame of the spinner.
  template <std::invocable Function>
  spinner_label(Function describe) : describe_(std::move(describe)) {}

  std::string operator()() const { return describe_ ? describe_() : text_; }

 private:
  std::string text_;
  std::function<std::string()> describe_;
};

/// What every command works with: the terminal, the global options and, after `open`, the host. A
/// shell keeps one for all its commands. For the main thread only.
class command_context {
 public:
  explicit command_context(bool unicode);
  /// Shuts the host down and prints the rest of its log.
  ~command_context();

  event_loop loop;
  console screen;
  question_prompter questions;
  command_source where = command_source::command_line;
  bool json = false;
  /// Set to end the shell after the current command.
  bool leaving = false;
  /// What `--log-level` said; unset for `off`.
  std::optional<log_level> logs_from = log_level::warning;
  /// From the process and `--project` at first, and from the configuration after `open`.
  string_map environment;
  std::string project_dir;
  troupe::daemon::cli_daemon_client daemon;
  /// What `--project`, `--config` and `--import` said.
  load_options sources;
  /// What `--tls-dir` and `--join` or `--cluster-listen` said; unset outside a cluster.
  std::optional<cluster_options> membership;
  bool joins = false;
  /// The setting of the last host that was made, for the deadline on exiting.
  milliseconds shutdown_grace = settings{}.shutdown_grace;
  /// Set while the shell runs.
  recent_host_events* events = nullptr;

  /// Whether a person is typing, as opposed to a script being read.
  bool is_interactive() const;

  /// The configuration as its files stand now, or the one that was opened if it has no files.
  result<config> read_configuration() const;

  /// Fails if the configuration that was opened has no files, as in the demo.
  result<void> require_files() const;

  /// Prints a command's answer, as `as_json` with `--json` and otherwise as `for_people`. Gives the
  /// exit status of success.
  int succeed(std::string_view as_json, std::string_view for_people);

  /// Asks the person at the terminal. If nobody is there or says yes, fails with a message that
  /// begins with `consequence`, such as `nothing was changed`.
  result<void> require_consent(const std::string& question, const std::string& consequence);

  /// Prints a configuration's warnings, unless `--log-level` is above them.
  void warn_about(const std::vector<std::string>& warnings);

  /// Creates a host. With cluster options, that joins the cluster or is its coordinator.
  result<troupe::host> make_host(config configuration, host_options options);

  /// Creates the host, with no server started, and prints the configuration's warnings. If a
  /// daemon runs and no file was named, the host uses the daemon's servers.
  result<void> open(config configuration, const invocation& line);

  /// Makes the host use the daemon's servers, if a daemon runs.
  result<void> join_daemon(bool is_shell);

  /// The daemon's copies of the server that the project knows by this name, whichever client they
  /// belong to. None if this command has not joined a daemon.
  result<std::vector<troupe::daemon::running_copy>> copies_named(const std::string& name) const;

  /// Each requires `open`.
  troupe::host& host() { return host_.value(); }
  shell_scope_set& scopes() { return scopes_.value(); }
  const troupe::scope& scope() { return scopes().current(); }

  /// What the current scope can call, deferred tools included.
  std::vector<tool> callable_tools() { return scope().search(""); }

  /// Stops the servers and waits for their processes.
  void close();

  /// Waits for an operation, showing progress, notices and questions meanwhile. A signal cancels
  /// it, and so does the limit, which gives `timeout`.
  template <class T>
  result<T> await(const pending<T>& operation, const spinner_label& doing, time_limit limit = {}) {
    operation.then([this](const result<T>&) { loop.wake(); });
    const auto waited = wait_until([&] { return operation.ready(); }, doing, limit);
    if (!waited) operation.cancel();
    // The daemon must confirm a cancellation, and it may be frozen.
    while (!operation.wait_for(milliseconds{100})) daemon.check_heartbeat();
    auto outcome = operation.get();
    // Questions are cancelled after the call, or the server could take that answer and carry on.
    if (!waited) questions.cancel_all();
    if (outcome) return outcome;
    auto failure =
        !waited && outcome.error().code == errc::cancelled ? waited.error() : outcome.error();
    // Only a request to a server may have run. Any other operation is safe to repeat.
    constexpr bool is_request = std::is_same_v<T, tool_result> || std::is_same_v<T, json_text>;
    failure.delivery = is_request ? outcome.error().delivery : delivery::not_sent;
    return failure;
  }

  /// For completion: the operation's value if it comes within a moment, and otherwise an empty one.
  template <class T>
  static T at_once(const pending<T>& operation) {
    if (!operation.wait_for(milliseconds{200})) operation.cancel();
    auto outcome = operation.get();
    return outcome ? std::move(*outcome) : T{};
  }

  /// Like `await`, for a condition that a posted job or a wake-up makes true.
  result<void> wait_until(const std::function<bool()>& done, const spinner_label& doing,
                          time_limit limit = {});

  /// Waits as `host::wait_ready` does, naming the servers that are still starting.
  result<ready_report> wait_for_servers(const ready_options& options);

  /// Starts all servers and waits for each one's first attempt, or only for its cached tools.
  result<std::vector<server_info>> start_servers(bool accept_cached);

  /// Waits until one server is connected or, with `accept_cached`, offers any tools. Never revives
  /// a server that is suspended or removed.
  result<void> require_server(const std::string& server, bool accept_cached, time_limit limit = {});

  /// That server's tools, after the same wait.
  result<std::vector<tool>> tools_of(const std::string& server, bool accept_cached,
                                     time_limit limit = {});

 private:
  /// Goes on waiting for the servers, or only for that one, that are past their start-up timeout
  /// but are kept because they may still be installing. Gives whether there were any.
  result<bool> await_first_launches(const std::string& only, time_limit limit);

  settings settings_;
  std::optional<troupe::host> host_;
  std::optional<shell_scope_set> scopes_;
  std::optional<config> without_files_;
};

}  // namespace troupe::cli
