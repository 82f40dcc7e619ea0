
#include "config/edit.hpp"
#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/session/configured_servers.hpp"
#include "apps/troupe/session/session.hpp"
#include "config/file/rewrite.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli::commands {
namespace {

result<configured_servers> editable_entries(const session& current) {
  const auto editable = current.require_files();
  return editable ? configured_servers::read(current) : editable.error();
}

result<server_config> entry_to_edit(const configured_servers& known, const std::string& name) {
  auto entry = known.in_effect(name);
  if (entry && !entry->imported_from.empty())
    return usage_error("server " + in_quotes(name) + " is imported from " +
                       protocol::escape_line(entry->source) + "; change it there, or give " +
                       in_quotes(name) + R"( the entry {"enabled": false} in Troupe's own file)");
  if (!entry || !entry->from_project) return entry;
  const auto inside =
      configuration::require_within_project(entry->source, known.configuration().project_dir);
  if (!inside) return inside.error();
  return entry;
}

result<int> run_remove(session& current, const invocation& line) {
  const auto name = line.value("SERVER");
  const auto known = editable_entries(current);
  const auto entry = known ? entry_to_edit(*known, name) : known.error();
  if (!entry) return entry.error();
  if (const auto removed = configuration::remove_entry(entry->source, name); !removed)
    return removed.error();
  // The user has decided that the name is no longer the project's.
  if (entry->from_project) {
    const auto released =
        current.await(current.host().trust({server_config{.name = name}}), "saving trust");
    if (!released) current.screen.warn(released.error().message);
  }
  report_edit(current, name, "removed", entry->source);
  const auto left = configured_servers::read(current);
  if (const auto successor = left ? left->in_effect(name) : left.error())
    current.screen.note("The name now means the entry in " +
                        protocol::escape_line(successor->source) + ".\n");
  return 0;
}

template <bool Enabled>
result<int> run_switch(session& current, const invocation& line) {
  const auto name = line.value("SERVER");
  const auto known = editable_entries(current);
  auto entry = known ? entry_to_edit(*known, name) : known.error();
  if (!entry) return entry.error();
  // Trust would lapse with the edit, and an entry that this one shadows would start in its place.
  if (entry->from_project && known->trust_status_of(*entry).trusted) {
    entry->enabled = Enabled;
    const auto kept = current.await(current.host().trust({*entry}), "saving trust");
    if (!kept) return kept.error();
  }
  if (const auto set = configuration::set_enabled(entry->source, name, Enabled); !set)
    return set.error();
  report_edit(current, name, Enabled ? "enabled" : "disabled", entry->source);
  return 0;
}

command editing(std::string name, std::string summary, decltype(command::run) run) {
  return {.name = std::move(name),
          .summary = std::move(summary),
          .details = "Edits the file that defines the server, and keeps its comments and layout.",
          .parameters = {server_operand("The server", arity::required)},
          .run = run};
}

}  // namespace

void report_edit(session& current, const std::string& server, std::string_view verb,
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
