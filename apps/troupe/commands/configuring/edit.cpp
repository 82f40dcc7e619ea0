#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "apps/troupe/session/server_editor.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli::commands {
namespace {

result<configured_servers> editable_entries(const command_context& current) {
  const auto editable = current.require_files();
  return editable ? configured_servers::read(current) : editable.error();
}

server_editor editor_for(command_context& current) {
  return {[&current] { return editable_entries(current); },
          [&current](const server_config& entry) {
            return current.await(current.host().trust({entry}), "saving trust");
          },
          [&current](const std::string& message) { current.screen.warn(message); }};
}

result<int> run_remove(command_context& current, const invocation& line) {
  const auto name = line.value("SERVER");
  const auto file = editor_for(current).remove(name);
  if (!file) return file.error();
  report_edit(current, name, "removed", *file);
  const auto left = configured_servers::read(current);
  if (const auto successor = left ? left->in_effect(name) : left.error())
    current.screen.note("The name now means the entry in " +
                        protocol::escape_line(successor->source) + ".\n");
  return 0;
}

template <bool Enabled>
result<int> run_switch(command_context& current, const invocation& line) {
  const auto name = line.value("SERVER");
  const auto file = editor_for(current).set_enabled(name, Enabled);
  if (!file) return file.error();
  report_edit(current, name, Enabled ? "enabled" : "disabled", *file);
  return 0;
}

command editing(std::string name, std::string summary, decltype(command::run) run) {
  return {.name = std::move(name),
          .summary = std::move(summary),
          .details =
              "Edits the file that defines the server, and keeps its comments and layout.\n"
              "Another host's file stays as it is: its servers are switched in your own.",
          .parameters = {server_operand("The server", arity::required)},
          .run = run};
}

}  // namespace

void report_edit(command_context& current, const std::string& server, std::string_view verb,
                 const std::string& file) {
  current.succeed(
      protocol::object_writer{}.string(verb, server).string("file", file).str(),
      protocol::escape_line(file) + ": " + std::string{verb} + ' ' + in_quotes(server) + '\n');
  if (current.where != command_source::shell && !current.daemon.is_joined()) return;
  const auto followed = current.await(current.host().reload(), "reloading");
  if (!followed)
    current.screen.warn("the running servers are unchanged: " + followed.error().message);
}

command remove() {
  return editing("remove", "Remove a server from its file", run_remove);
}

command enable() {
  return editing("enable", "Switch a server back on", run_switch<true>);
}

command disable() {
  return editing("disable", "Switch a server off, and keep its entry", run_switch<false>);
}

}  // namespace troupe::cli::commands
