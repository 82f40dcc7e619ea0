#include "apps/troupe/session/command_context.hpp"

#include <unistd.h>

#include <algorithm>

#include "apps/troupe/session/logging.hpp"
#include "config/hosts/import.hpp"
#include "config/paths.hpp"
#include "config/policy/one_server.hpp"
#include "protocol/text/text.hpp"
#include "transports/os/descriptor_limit.hpp"

namespace troupe::cli {
namespace {

constexpr milliseconds frame_length{80};
/// A quick answer shows no spinner.
constexpr std::size_t first_frame = 2;

}  // namespace

command_context::command_context(bool unicode)
    : screen(loop, unicode),
      questions(loop, screen),
      daemon(environment, {[this] { return loop.interrupted(); },
                           [this](deadline until, int input) { return loop.wait(until, input); },
                           [this](std::string_view message) { screen.warn(message); }}) {}

command_context::~command_context() {
  loop.release_signals();
  close();
}

bool command_context::is_interactive() const {
  return isatty(STDIN_FILENO) == 1 && screen.err_style().terminal;
}

result<config> command_context::read_configuration() const {
  return without_files_ ? *without_files_ : load_config(sources);
}

result<void> command_context::require_files() const {
  if (without_files_) return usage_error("these servers do not come from a configuration file");
  return {};
}

int command_context::succeed(std::string_view as_json, std::string_view for_people) {
  if (json)
    screen.print_json(as_json);
  else
    screen.print(for_people);
  return 0;
}

result<void> command_context::require_consent(const std::string& question,
                                              const std::string& consequence) {
  if (!is_interactive())
    return error{errc::denied, consequence + ": with no terminal to ask on, it takes --yes"};
  if (questions.confirm(question)) return {};
  return error{loop.interrupted() ? errc::cancelled : errc::denied, consequence};
}

void command_context::warn_about(const std::vector<std::string>& warnings) {
  if (!logs_from || *logs_from > log_level::warning) return;
  for (const auto& warning : warnings) screen.warn(warning);
}

result<host> command_context::make_host(config configuration, host_options options) {
  transports::raise_descriptor_limit();
  shutdown_grace = configuration.settings.shutdown_grace;
  if (!membership) return troupe::host{std::move(configuration), std::move(options)};
  // This would be a cluster of one, and the user would mistake its servers for a real cluster's.
  if (membership->address.empty() && configuration.settings.nodes.empty())
    return usage_error(
        "--tls-dir needs --join HOST:PORT to use a cluster's servers, or else \"nodes\" in the "
        "configuration to be its coordinator; leave it out for this machine's own servers");
  return (joins ? join_cluster : start_coordinator)(std::move(configuration), *membership,
                                                    std::move(options));
}

result<void> command_context::open(config configuration, const invocation& line) {
  auto options = logging_options(logs_from, loop, screen);
  options.autostart = false;
  options.watch_config = line.command->needs == needs::watching_host;
  if (is_interactive()) options.on_elicit = questions.handler();
  // A chat's servers must know that they can ask, or some would act without asking. Their questions
  // go to the chat, so this gets only those that belong to no call.
  if (!options.on_elicit && line.command->name == "chat")
    options.on_elicit = [](const question&, const responder<json_text>& respond) {
      respond(json_text::parse(R"({"action":"cancel"})").value());
    };
  if (!configuration.origin) without_files_ = configuration;
  // The store has the logins.
  if (line.has_inline_server()) options.store = configuration::store_path(environment).value_or("");
  // Another host's file may be right for that host, so its warnings may never be mended.
  auto warnings = configuration::own_warnings(configuration);
  const auto about_imports = configuration.warnings.size() - warnings.size();
  if (about_imports > 0 && line.command->name == "list")
    warnings.push_back("`troupe doctor` has " + counted(about_imports, "warning") +
                       " about the files of imported hosts");
  warn_about(warnings);
  environment = configuration.environment.value_or(string_map{});
  project_dir = configuration.project_dir;
  settings_ = configuration.settings;
  const bool shares = configuration.origin && sources.files.empty() && !membership;
  if (line.command->name == "call" && !membership)
    configuration::reduce_to_server(configuration, line.value("SERVER"));
  auto made = make_host(std::move(configuration), std::move(options));
  if (!made) return made.error();
  scopes_.emplace(host_.emplace(std::move(*made)).main_scope());
  return shares ? join_daemon(line.command->needs == needs::watching_host) : result<void>{};
}

result<void> command_context::join_daemon(bool is_shell) {
  // A shell is busy only during a command.
  const auto switched = daemon.join(host(), !is_shell);
  if (!switched) return switched.error();
  return *switched ? await(**switched, "joining the daemon") : result<void>{};
}

result<std::vector<daemon::running_copy>> command_context::copies_named(
    const std::string& name) const {
  auto copies = daemon.list_copies(project_dir);
  if (copies)
    std::erase_if(*copies, [&](const auto& copy) {
      return copy.info.name != name || !copy.serves(project_dir);
    });
  return copies;
}

void command_context::close() {
  // The connection stays open until the host has sent its last messages.
  const auto connection = daemon.leave();
  scopes_.reset();
  host_.reset();
  loop.run_posted();
  questions.cancel_all();
}

result<void> command_context::wait_until(const std::function<bool()>& done,
                                         const spinner_label& doing, time_limit limit) {
  const auto started = steady_clock::now();
  auto end = limit.end();
  result<void> outcome;
  for (loop.run_posted(); !done(); loop.run_posted()) {
    const auto now = steady_clock::now();
    if (loop.interrupted()) {
      outcome = error{.code = errc::cancelled, .message = "cancelled"};
      break;
    }
    if (questions.ask_next()) {
      if (end) *end += steady_clock::now() - now;
      continue;
    }
    if (end && now >= *end) {
      outcome = error{.code = errc::timeout,
                      .message = "timed out after " + protocol::describe(limit.length) +
                                 " (--timeout) while " + protocol::escape_line(doing())};
      break;
    }
    auto next = end;
    if (screen.err_style().redraw) {
      const std::size_t frame = (now - started) / frame_length;
      const auto seconds = (now - started) / std::chrono::seconds{1};
      if (frame >= first_frame)
        screen.show_activity(doing() + (seconds < 2 ? "" : " (" + std::to_string(seconds) + " s)"),
                             frame);
      next = std::min(now + frame_length, end.value_or(steady_clock::time_point::max()));
    }
    if (const auto due = daemon.check_heartbeat()) next = std::min(*due, next.value_or(*due));
    loop.wait(next);
  }
  screen.clear_activity();
  return outcome;
}

result<ready_report> command_context::wait_for_servers(const ready_options& options) {
  const auto starting = [this, only = options.server] {
    std::vector<std::string> names;
    if (const auto servers = host().servers().get())
      for (const auto& each : *servers)
        if (each.status == server_status::connecting || each.status == server_status::reconnecting)
          names.push_back(each.name);
    return "waiting for " + (only.empty() ? join(names, ", ") : only);
  };
  return await(host().wait_ready(options), starting);
}

result<std::vector<server_info>> command_context::start_servers(bool accept_cached) {
  host().start();
  if (const auto ready =
          wait_for_servers({.wait_for_retries = false, .accept_cached = accept_cached});
      !ready)
    return ready.error();
  if (const auto waited = await_first_launches({}, {}); !waited) return waited.error();
  return host().servers().get();
}

result<bool> command_context::await_first_launches(const std::string& only, time_limit limit) {
  const auto installing = [&] {
    std::vector<std::string> names;
    for (const auto& each : host().servers().get().value_or({}))
      if ((only.empty() || each.name == only) && each.may_be_installing) names.push_back(each.name);
    return names;
  };
  const auto names = installing();
  if (names.empty()) return false;
  for (const auto& name : names)
    screen.note("Server " + in_quotes(name) +
                " has not answered yet. It may still be installing, so it gets up to " +
                protocol::describe(settings_.first_launch_timeout) +
                " (firstLaunchTimeoutMs). Ctrl-C gives up.\n");
  // The label shows what the installer last wrote.
  const auto label = [&] {
    const auto log = at_once(host().logs(names.front()));
    const auto text = protocol::trim(log);
    return "starting " + join(names, ", ") + (text.empty() ? "" : ": ") +
           protocol::escape_line(text.substr(text.find_last_of("\r\n") + 1));
  };
  // The status stays the same when such a launch is given up, so this also looks once a second.
  std::optional<pending<ready_report>> next_look;
  const auto is_over = [&] {
    if (installing().empty()) return true;
    if (!next_look || next_look->ready())
      next_look.emplace(host().wait_ready({.server = only, .timeout = std::chrono::seconds{1}}))
          .then([this](const result<ready_report>&) { loop.wake(); });
    return false;
  };
  const auto waited = wait_until(is_over, label, limit);
  return waited ? result<bool>{true} : waited.error();
}

result<void> command_context::require_server(const std::string& server, bool accept_cached,
                                             time_limit limit) {
  const auto details = host().describe(server).get();
  if (!details) return details.error();
  const auto& info = details->info;
  if (info.status == server_status::removed)
    return error{.code = errc::server_removed,
                 .message = "server " + in_quotes(server) + " was removed"};
  if (info.status != server_status::connected && (!accept_cached || info.tool_count == 0)) {
    if (info.status == server_status::suspended && info.error) return *info.error;
    const auto starting = "starting " + server;
    const auto attempt = host().connect(server);
    if (accept_cached) {
      const auto ready = await(
          host().wait_ready({.server = server, .wait_for_retries = false, .accept_cached = true}),
          starting, limit);
      if (!ready) return ready.error();
      const auto now = host().describe(server).get();
      if (now && now->info.tools_cached && !now->info.error) return {};
    }
    const auto started = await(attempt, starting, limit);
    if (started) return {};
    const auto waited =
        started.error().code == errc::timeout ? await_first_launches(server, limit) : false;
    if (!waited || !*waited) return waited ? started.error() : waited.error();
    const auto now = host().describe(server).get();
    if (!now || now->info.status != server_status::connected)
      return now ? now->info.error.value_or(started.error()) : now.error();
  }
  return {};
}

result<std::vector<tool>> command_context::tools_of(const std::string& server, bool accept_cached,
                                                    time_limit limit) {
  if (const auto ready = require_server(server, accept_cached, limit); !ready) return ready.error();
  auto tools = callable_tools();
  std::erase_if(tools, [&](const tool& each) { return each.server != server; });
  return tools;
}

}  // namespace troupe::cli
