#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/core/session.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli::commands {
namespace {

result<int> run_logs(session& current, const invocation& line) {
  const auto name = line.value("SERVER");
  const auto log = current.await(current.host().logs(name), [] { return "reading the log"; });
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
