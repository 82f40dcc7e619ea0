#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "config/paths.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"
#include "transports/store/backup.hpp"

namespace troupe::cli::commands {
namespace {

result<int> run_store(command_context& current, const invocation& line) {
  const auto target = line.value("FILE");
  if (target.empty() || target == "-") return usage_error("FILE must name a new file");
  const auto path = configuration::store_path(current.environment);
  if (!path) return path.error();
  if (const auto done = transports::back_up_store(*path, target); !done) return done.error();
  return current.succeed(
      protocol::object_writer{}.string("store", *path).string("backup", target).str(),
      protocol::escape_line("Backed up " + *path + " to " + target + '.') + '\n');
}

}  // namespace

command store() {
  return {
      .name = "store",
      .summary = "Back up the store of trust, logins and chats",
      .details =
          "The copy is whole even while chats run. It holds your logins, so it gets mode 0600.\n"
          "To restore it, stop Troupe and copy it over the store.",
      .parameters = {action_operand({"backup"}), {"FILE", "", "The new file", arity::required}},
      .needs = needs::nothing,
      .run = run_store};
}

}  // namespace troupe::cli::commands
