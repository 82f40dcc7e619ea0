#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/output/servers.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli::commands {
namespace {

/// The logs of the daemon's copies that the project uses, or else that of this command's own
/// server.
result<std::string> log_of(command_context& current, const std::string& name) {
  const auto copies = current.copies_named(name);
  if (!copies) return copies.error();
  if (copies->empty()) return current.await(current.host().logs(name), "reading the log");
  std::string log;
  for (const auto& copy : *copies) {
    const auto part = current.daemon.log_of(copy);
    if (!part) return part.error();
    if (!log.empty() && !log.ends_with('\n')) log += '\n';
    if (copies->size() > 1) log += "-- " + describe(copy) + '\n';
    log += *part;
  }
  return log;
}

result<int> run_logs(command_context& current, const invocation& line) {
  const auto name = line.value("SERVER");
  const auto log = log_of(current, name);
  if (!log) return log.error();
  auto& screen = current.screen;
  if (current.json)
    screen.print_json(protocol::object_writer{}.string("server", name).string("log", *log).str());
  else if (log->empty())
    screen.note("Server " + in_quotes(name) + " has written nothing to stderr.\n");
  else
    screen.print((screen.out_style().terminal ? protocol::escape_text(*log) : *log) +
                 (log->ends_with('\n') ? "" : "\n"));
  return 0;
}

}  // namespace

command logs() {
  return {.name = "logs",
          .summary = "Show what a server last wrote to stderr",
          .details = "Up to 64 KiB, earlier runs included. Secrets are masked, and nothing starts.",
          .parameters = {server_operand("The server", arity::required)},
          .run = run_logs};
}

}  // namespace troupe::cli::commands
