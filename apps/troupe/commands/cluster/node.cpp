#include <troupe/cluster.hpp>

#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/commands/serving/serve_log_writer.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "services/daemon/service/exit_deadline.hpp"
#include "transports/os/descriptor_limit.hpp"

namespace troupe::cli::commands {
namespace {

result<int> run_node(command_context& current, const invocation& line) {
  if (current.joins)
    current.screen.warn(
        "--join has no effect on a node: the coordinator calls each of its \"nodes\"");
  auto loaded = current.read_configuration();
  if (!loaded) return loaded.error();
  current.warn_about(loaded->warnings);
  serve_log_writer log;
  auto options = log.for_host(line.has("--log-level") ? current.logs_from : log_level::info);
  options.watch_config = false;

  const auto drain_timeout = loaded->settings.gateway.drain_timeout;
  current.shutdown_grace = loaded->settings.shutdown_grace;
  cluster_options where{line.value("--tls-dir"), line.value("--listen")};
  if (line.has("--allow")) where.allowed_commands = line.values("--allow");
  transports::raise_descriptor_limit();
  const auto running = start_node(std::move(*loaded), where, std::move(options));
  if (!running) return running.error();
  // A chat can run any command, so a node with `--allow` offers none.
  std::optional<chats> for_members;
  if (!line.has("--allow")) for_members.emplace(*running);
  const cluster part{*running};
  current.screen.note("Node listening at " + part.address() + '\n');
  while (!current.loop.interrupted()) current.loop.wait({});
  current.loop.release_signals();
  if (for_members) drain_chats(*for_members, drain_timeout);
  for_members.reset();
  const auto left = part.leave().get();
  daemon::set_exit_deadline(current.shutdown_grace, EXIT_FAILURE);
  return left ? result<int>{0} : left.error();
}

}  // namespace

command node() {
  return {
      .name = "node",
      .summary = "Run the servers and chats that a cluster places here",
      .details =
          "Commands, variables and credentials are this machine's. SIGTERM lets running calls\n"
          "finish and gives the servers up.",
      .parameters = {{"--listen", "HOST:PORT",
                      "The address that the coordinator's \"nodes\" has for it", arity::required},
                     {"--allow", "COMMAND",
                      "Run only this program, or lines that match this pattern; repeatable",
                      arity::repeated}},
      .only_in = command_source::command_line,
      .needs = needs::nothing,
      .run = run_node};
}

}  // namespace troupe::cli::commands
