#include <map>

#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/commands/daemon/copies.hpp"
#include "apps/troupe/commands/serving/gateway_admin_client.hpp"
#include "apps/troupe/output/servers.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "protocol/http/url.hpp"
#include "protocol/json/view.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli::commands {
namespace {

/// The end of what one copy has written.
struct copy_log {
  /// 0 for the command's own server.
  std::uint64_t copy = 0;
  /// Empty if it is the only one.
  std::string heading;
  std::string text;
};

/// The logs of a gateway's copies, or else the stored log of a server that has none.
result<std::vector<copy_log>> gateway_logs(command_context& current, const invocation& line) {
  const auto copies = gateway_copies(current, line);
  if (!copies) return copies.error();
  std::vector<copy_log> logs;
  for (const auto& copy : *copies) {
    const auto id =
        static_cast<std::uint64_t>(protocol::json_view{copy}["copy"].integer().value_or(0));
    const auto heading = "-- copy " + std::to_string(id) + ", used by " + people_of(copy) + '\n';
    logs.push_back({id, copies->size() > 1 ? heading : ""});
  }
  if (logs.empty()) logs.emplace_back();
  for (auto& [copy, heading, text] : logs) {
    const auto owner = copy != 0 ? "copies/" + std::to_string(copy)
                                 : "servers/" + protocol::percent_encode(line.value("SERVER"));
    const auto answer = ask_gateway(current, line, "GET", owner + "/log");
    // A copy may have stopped since it was listed.
    if (!answer && (copy == 0 || answer.error().code != errc::server_removed))
      return answer.error();
    if (answer) text = protocol::json_view{*answer}["log"].string().value_or("");
  }
  return logs;
}

/// The logs of the daemon's copies that the project uses, or else that of this command's own
/// server.
result<std::vector<copy_log>> logs_of(command_context& current, const invocation& line) {
  if (line.has("--gateway")) return gateway_logs(current, line);
  const auto name = line.value("SERVER");
  const auto copies = current.copies_named(name);
  if (!copies) return copies.error();
  std::vector<copy_log> logs;
  if (copies->empty()) {
    auto own = current.await(current.host().logs(name), "reading the log");
    if (!own) return own.error();
    logs.push_back({.text = std::move(*own)});
  }
  for (const auto& copy : *copies)
    // A copy may have stopped since it was listed.
    if (auto text = current.daemon.log_of(copy))
      logs.push_back(
          {copy.id, copies->size() > 1 ? "-- " + describe(copy) + '\n' : "", std::move(*text)});
  return logs;
}

void print_log(command_context& current, const std::string& name, const std::string& log) {
  current.succeed(protocol::object_writer{}.string("server", name).string("log", log).str(),
                  (current.screen.out_style().terminal ? protocol::escape_text(log) : log) +
                      (log.ends_with('\n') ? "" : "\n"));
}

/// What `now` has beyond `before`. Each is the last 64 KiB of one log.
std::string_view added_to(std::string_view before, std::string_view now) {
  for (; !before.empty(); before.remove_prefix(1))
    if (now.starts_with(before)) return now.substr(before.size());
  return now;
}

result<int> follow_logs(command_context& current, const invocation& line) {
  const auto name = line.value("SERVER");
  if (!line.has("--gateway") && !current.daemon.is_joined() &&
      current.where != command_source::shell && !current.membership)
    return error{errc::unreachable,
                 "--follow needs the daemon's servers, and this command has only its own; "
                 "`troupe daemon start` starts the daemon"};
  std::map<std::uint64_t, std::string> shown;
  std::uint64_t last_copy = 0;
  do {
    auto logs = logs_of(current, line);
    if (!logs) return logs.error().code == errc::cancelled ? result<int>{0} : logs.error();
    for (auto& [copy, heading, text] : *logs) {
      // Half of a secret would not have been masked, so a line waits until it is whole.
      text.resize(text.rfind('\n') + 1);
      // A new copy begins with the stored log.
      auto& before = shown.try_emplace(copy, shown.contains(0) ? shown[0] : "").first->second;
      const std::string added{added_to(before, text)};
      before = std::move(text);
      if (!added.empty())
        print_log(current, name, (std::exchange(last_copy, copy) != copy ? heading : "") + added);
    }
  } while (keep_following(current));
  return 0;
}

result<int> run_logs(command_context& current, const invocation& line) {
  const auto name = line.value("SERVER");
  if (line.has("--follow")) return follow_logs(current, line);
  const auto logs = logs_of(current, line);
  if (!logs) return logs.error();
  std::string all;
  for (const auto& each : *logs)
    all.append(all.empty() || all.ends_with('\n') ? "" : "\n")
        .append(each.heading)
        .append(each.text);
  if (all.empty() && !current.json)
    current.screen.note("Server " + in_quotes(name) + " has written nothing to stderr.\n");
  else
    print_log(current, name, all);
  return 0;
}

}  // namespace

command logs() {
  return {
      .name = "logs",
      .summary = "Show what a server last wrote to stderr",
      .details = "Up to 64 KiB, earlier runs included. Secrets are masked, and nothing starts.",
      .parameters = {server_operand("The server", arity::required),
                     {.name = "--follow",
                      .help = "Go on showing new lines, in the shell, or with a daemon or gateway"},
                     gateway_option()},
      .run = run_logs};
}

}  // namespace troupe::cli::commands
