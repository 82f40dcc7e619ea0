#include <algorithm>
#include <map>

#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/commands/daemon/copies.hpp"
#include "apps/troupe/commands/serving/gateway_admin_client.hpp"
#include "apps/troupe/output/table.hpp"
#include "protocol/json/array.hpp"
#include "protocol/json/view.hpp"
#include "protocol/text/text.hpp"
#include "transports/os/process_memory.hpp"

namespace troupe::cli::commands {
namespace {

using protocol::escape_line;
using protocol::json_view;

/// The daemon's clients that use the copy, as in its status.
std::vector<json_view> users_of(const daemon::running_copy& copy, const json_text& status) {
  std::vector<json_view> users;
  for (const auto& client : json_view{status}["clients"].elements())
    if (std::ranges::count(copy.clients, client.value["id"].integer().value_or(0)) > 0)
      users.push_back(client.value);
  return users;
}

/// Such as `claude-code x2, codex-mcp-client`.
std::string users_text(const daemon::running_copy& copy, const json_text& status) {
  std::map<std::string, std::size_t> counts;
  for (const auto user : users_of(copy, status))
    ++counts[user["host"].string().value_or(user["kind"].is("command") ? "troupe" : "unnamed")];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [name, count] : counts)
    parts.push_back(escape_line(name) + (count > 1 ? " x" + std::to_string(count) : ""));
  if (!parts.empty()) return join(parts, ", ");
  return copy.owner == "commands"                        ? "troupe"
         : copy.owner == "chat" || !copy.clients.empty() ? "chat"
                                                         : "-";
}

std::string why_separate(const daemon::running_copy& copy) {
  auto text = "in " + escape_line(join(copy.projects, ", "));
  if (!copy.owner.empty()) text += "; its user's alone, whose state it may hold";
  if (!copy.differences.empty())
    text += "; differs from the oldest in " + escape_line(join(copy.differences, " and "));
  return text;
}

std::string copies_text(const std::vector<daemon::running_copy>& copies, const json_text& status,
                        const transports::process_memory& memory, const style& theme) {
  std::vector<std::vector<std::string>> rows{
      {"COPY", "SERVER", "STATUS", "PID", "MEMORY", "UPTIME", "CALLS", "USED BY"}};
  for (const auto& copy : copies) {
    const bool is_local = copy.process != 0;
    rows.push_back(
        {std::to_string(copy.id), escape_line(copy.info.name),
         std::string{to_string(copy.info.status)}, is_local ? std::to_string(copy.process) : "-",
         is_local ? rough_size(memory.of_tree(copy.process)) : "-",
         copy.uptime ? rough_duration(static_cast<double>(copy.uptime->count())) : "-",
         std::to_string(copy.calls) + (copy.running_calls > 0
                                           ? " (" + std::to_string(copy.running_calls) + " running)"
                                           : ""),
         users_text(copy, status)});
  }
  const auto lines = aligned_rows(rows);
  auto out = theme.dim(lines.front()) + '\n';
  for (std::size_t index = 0; index < copies.size(); ++index)
    out += lines[index + 1] + '\n' +
           theme.dim(indent(why_separate(copies[index]), "  ", theme.columns));
  return out;
}

result<int> stop_copy(command_context& current, const invocation& line) {
  const auto copy = find_copy(current, line, "--stop", line.value("SERVER"));
  if (!copy) return copy.error();
  if (const auto done = current.daemon.stop(*copy); !done)
    return about_copy(copy->id, copy->info.name, done.error());
  return current.succeed(
      protocol::object_writer{}.integer("stopped", static_cast<std::int64_t>(copy->id)).str(),
      "Stopped copy " + std::to_string(copy->id) + " of " + in_quotes(copy->info.name) + ".\n");
}

std::string gateway_copies_text(const std::vector<json_text>& copies, const style& theme) {
  std::vector<std::vector<std::string>> rows{
      {"COPY", "SERVER", "STATUS", "PID", "MEMORY", "UPTIME", "USED BY"}};
  for (const auto& text : copies) {
    const json_view copy{text};
    const auto server = protocol::server_in(copy);
    const auto process = copy["pid"].integer();
    const auto memory = copy["memoryBytes"].integer();
    const auto uptime = copy["uptimeMs"].number();
    rows.push_back({std::to_string(copy["copy"].integer().value_or(0)), escape_line(server.name),
                    std::string{to_string(server.status)}, process ? std::to_string(*process) : "-",
                    memory ? rough_size(static_cast<std::size_t>(*memory)) : "-",
                    uptime ? rough_duration(*uptime) : "-", people_of(text)});
  }
  auto lines = aligned_rows(rows);
  lines.front() = theme.dim(lines.front());
  return join(lines, "\n") + '\n';
}

result<int> run_ps_on_gateway(command_context& current, const invocation& line) {
  const auto copies = gateway_copies(current, line);
  if (!copies) return copies.error();
  if (!line.has("--stop")) {
    const auto text_of = [](const json_text& copy) { return std::string{copy.text()}; };
    if (copies->empty() && !current.json) current.screen.note("The gateway runs no such copy.\n");
    return current.succeed(
        protocol::object_writer{}.raw("copies", protocol::array_of(*copies, text_of)).str(),
        copies->empty() ? "" : gateway_copies_text(*copies, current.screen.out_style()));
  }
  const auto id = line.number("--stop");
  if (!id) return id.error();
  const auto number = std::to_string(*id);
  if (std::ranges::none_of(*copies, [&](json_view copy) { return copy["copy"].text() == number; }))
    return usage_error("the gateway has no copy " + number +
                       (line.has("SERVER") ? " of " + in_quotes(line.value("SERVER")) : ""));
  const auto stopped = ask_gateway(current, line, "DELETE", "copies/" + number);
  if (!stopped) return stopped.error();
  return current.succeed(stopped->text(), "Stopped copy " + number + ".\n");
}

result<int> run_ps(command_context& current, const invocation& line) {
  if (line.has("--gateway")) return run_ps_on_gateway(current, line);
  if (line.has("--stop")) return stop_copy(current, line);
  const auto status = current.daemon.status();
  if (!status) return status.error();
  auto copies = daemon::copies_in(*status);
  if (line.has("SERVER"))
    std::erase_if(copies, [&](const auto& copy) { return copy.info.name != line.value("SERVER"); });
  const transports::process_memory memory;
  const auto item = [&](const daemon::running_copy& copy) {
    auto out = daemon::copy_json(copy);
    if (copy.process != 0)
      out.integer("memoryBytes", static_cast<std::int64_t>(memory.of_tree(copy.process)));
    const auto text_of = [](json_view user) { return std::string{user.text()}; };
    return out.raw("users", protocol::array_of(users_of(copy, *status), text_of)).str();
  };
  if (copies.empty() && !current.json)
    current.screen.note(status->empty()      ? "No daemon is running.\n"
                        : line.has("SERVER") ? "The daemon runs no copy of that server.\n"
                                             : "The daemon runs no server.\n");
  return current.succeed(
      protocol::object_writer{}.raw("copies", protocol::array_of(copies, item)).str(),
      copies.empty() ? "" : copies_text(copies, *status, memory, current.screen.out_style()));
}

}  // namespace

command ps() {
  return {
      .name = "ps",
      .summary = "Show each copy of a server that the daemon runs, and who uses it",
      .details =
          "MEMORY is what the server and its descendants have resident. A client whose copy is\n"
          "stopped gets a new one with its next call. `call --copy` calls one copy.",
      .parameters = {server_operand("Only the copies of this server", arity::optional),
                     {"--stop", "COPY", "Stop that copy; its running calls fail"},
                     gateway_option()},
      .needs = needs::nothing,
      .run = run_ps};
}

}  // namespace troupe::cli::commands
