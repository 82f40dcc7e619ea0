
#include "config/edit.hpp"
#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "apps/troupe/session/configured_servers.hpp"
#include "config/defaults.hpp"
#include "config/file/rewrite.hpp"
#include "config/hosts/hosts.hpp"
#include "config/paths.hpp"
#include "config/policy/overlays.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli::commands {
namespace {

result<configured_servers> editable_entries(const command_context& current) {
  const auto editable = current.require_files();
  return editable ? configured_servers::read(current) : editable.error();
}

/// The entry as its file has it, without what overlays change.
result<server_config> written_entry(const configured_servers& known, const std::string& name) {
  auto entry = known.in_effect(name);
  if (!entry) return entry;
  for (const auto& each : known.configuration().servers)
    if (each.name == name && each.source == entry->source &&
        each.from_project == entry->from_project)
      *entry = each;
  if (!entry->from_project || !entry->imported_from.empty()) return entry;
  const auto inside =
      configuration::require_within_project(entry->source, known.configuration().project_dir);
  if (!inside) return inside.error();
  return entry;
}

std::string imported_origin(const server_config& entry) {
  return "server " + in_quotes(entry.name) + " is imported from " +
         protocol::escape_line(entry.source);
}

/// The file that holds the switch of an imported server, since another host's is never edited.
result<std::string> file_for_switch(const command_context& current, const server_config& entry) {
  if (entry.imported_from.empty()) return entry.source;
  if (current.sources.files.empty()) return configuration::user_config_path(current.environment);
  auto last = configuration::absolute_path(current.sources.files.back());
  if (configuration::foreign_host_of(last) == nullptr && !last.ends_with("/.mcp.json")) return last;
  return usage_error(imported_origin(entry) +
                     "; change it there, or give a file in Troupe's format as the last --config");
}

/// For an imported entry, and for an entry of the user's that only switches or changes another.
result<int> switch_overlay(command_context& current, const server_config& entry, bool enabled) {
  const auto file = file_for_switch(current, entry);
  if (!file) return file.error();
  if (const auto set = configuration::set_overlay_enabled(*file, entry.name, enabled); !set)
    return set.error();
  const auto known = configured_servers::read(current);
  const auto now = known ? known->in_effect(entry.name) : known.error();
  if (enabled && now && !now->enabled && !now->imported_from.empty())
    return usage_error(imported_origin(*now) +
                       ", and that host has it switched off; switch it on there");
  report_edit(current, entry.name, enabled ? "enabled" : "disabled", *file);
  return 0;
}

result<int> run_remove(command_context& current, const invocation& line) {
  const auto name = line.value("SERVER");
  const auto known = editable_entries(current);
  const auto entry = known ? written_entry(*known, name) : known.error();
  if (!entry) return entry.error();
  if (!entry->imported_from.empty())
    return usage_error(imported_origin(*entry) + "; remove it there, or use `troupe disable`");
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
result<int> run_switch(command_context& current, const invocation& line) {
  const auto name = line.value("SERVER");
  const auto known = editable_entries(current);
  auto entry = known ? written_entry(*known, name) : known.error();
  if (!entry) return entry.error();
  if (!entry->imported_from.empty() || (!entry->from_project && !configuration::has_target(*entry)))
    return switch_overlay(current, *entry, Enabled);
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
