#include "apps/troupe/core/session.hpp"

#include <algorithm>

#include "apps/troupe/core/logging.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

constexpr milliseconds frame_length{80};
/// A quick answer shows no spinner.
constexpr std::size_t first_frame = 2;

}  // namespace

session::~session() {
  loop.release_signals();
  close();
}

result<void> session::open(config configuration, const invocation& line) {
  auto options = logging_options(line.value("--log-level"), loop, screen);
  if (!options) return options.error();
  options->autostart = false;
  options->watch_config = line.command->needs == needs::watching_host;
  for (const auto& warning : configuration.warnings) screen.warn(warning);
  environment = configuration.environment.value_or(string_map{});
  scope_ = host_.emplace(std::move(configuration), std::move(*options)).main_scope();
  return {};
}

void session::close() {
  scope_.reset();
  host_.reset();
  loop.run_posted();
}

result<void> session::wait_until(const std::function<bool()>& done, const activity& doing,
                                 time_limit limit) {
  const auto started = steady_clock::now();
  const auto end = limit.end();
  result<void> outcome;
  for (loop.run_posted(); !done(); loop.run_posted()) {
    const auto now = steady_clock::now();
    if (loop.interrupted()) {
      outcome = error{.code = errc::cancelled, .message = "cancelled"};
      break;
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
    loop.wait(next);
  }
  screen.clear_activity();
  return outcome;
}

result<ready_report> session::wait_for_servers(ready_options options) {
  const auto starting = [this, only = options.server] {
    std::vector<std::string> names;
    if (const auto servers = host().servers().get())
      for (const auto& each : *servers)
        if (each.status == server_status::connecting || each.status == server_status::reconnecting)
          names.push_back(each.name);
    return "waiting for " + (only.empty() ? join(names, ", ") : only);
  };
  return await(host().wait_ready(std::move(options)), starting);
}

result<std::vector<server_info>> session::start_servers(bool accept_cached) {
  host().start();
  if (const auto ready =
          wait_for_servers({.wait_for_retries = false, .accept_cached = accept_cached});
      !ready)
    return ready.error();
  return host().servers().get();
}

result<std::vector<tool>> session::tools_of(const std::string& server, bool accept_cached,
                                            time_limit limit) {
  const auto details = host().describe(server).get();
  if (!details) return details.error();
  const auto& info = details->info;
  if (info.status == server_status::removed)
    return error{.code = errc::server_removed,
                 .message = "server " + in_quotes(server) + " was removed"};
  if (info.status != server_status::connected && (!accept_cached || info.tool_count == 0)) {
    if (info.status == server_status::suspended && info.error) return *info.error;
    const auto starting = [&] { return "starting " + server; };
    if (const auto started = await(host().connect(server), starting, limit); !started)
      return started.error();
  }
  auto tools = scope().tools();
  std::erase_if(tools, [&](const tool& each) { return each.server != server; });
  return tools;
}

}  // namespace troupe::cli
