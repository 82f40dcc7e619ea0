#include <filesystem>

#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "apps/troupe/session/server_editor.hpp"
#include "config/defaults.hpp"
#include "config/edit.hpp"
#include "config/hosts/hosts.hpp"
#include "protocol/http/url.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli::commands {
namespace {

result<std::string> file_to_add_to(const command_context& current, const invocation& line) {
  if (const auto& sources = current.sources; !sources.files.empty()) {
    if (line.has("--to")) return usage_error("--to and --config each choose the file; give one");
    auto file = configuration::absolute_path(sources.files.back());
    if (const auto* host = configuration::foreign_host_of(file))
      return usage_error(in_quotes(file) + " is in the format of " + std::string{host->title} +
                         ", which `add` does not write");
    return file;
  }
  return file_called(line.has("--to") ? line.value("--to") : "user", current.project_dir,
                     current.environment);
}

result<server_config> remote_entry_to_add(const invocation& line) {
  const auto words = line.values("COMMAND");
  if (words.size() > 1) return usage_error("nothing may follow the URL");
  if (line.has("--env")) return usage_error("--env is for a command; a URL takes --header");
  if (const auto address = protocol::parse_url(words[0]);
      !address && words[0].find("${") == std::string::npos)
    return usage_error("the URL " + address.error().message);
  server_config entry{
      .name = line.value("NAME"), .transport = transport_kind::http, .url = words[0]};
  for (const std::string_view header : line.values("--header")) {
    const auto colon = header.find(':');
    if (colon == 0 || colon == std::string::npos)
      return usage_error("--header takes 'NAME: VALUE'");
    const auto name = header.substr(0, colon);
    if (!entry.headers.emplace(name, protocol::trim(header.substr(colon + 1))).second)
      return usage_error("--header sets " + in_quotes(name) + " twice");
  }
  return entry;
}

result<server_config> entry_to_add(const invocation& line) {
  const auto words = line.values("COMMAND");
  if (words.front().starts_with("http://") || words.front().starts_with("https://"))
    return remote_entry_to_add(line);
  if (line.has("--header")) return usage_error("--header is for a URL; a command takes --env");
  // Without it, an option meant for the server could be taken for one of Troupe's.
  if (!line.options_ended)
    return usage_error("put -- before the server's command, or https:// before its URL");
  server_config entry{.name = line.value("NAME"),
                      .command = words.front(),
                      .args = {words.begin() + 1, words.end()}};
  for (const auto& pair : line.values("--env")) {
    const auto equals = pair.find('=');
    // The word may be a secret that lost its name, so it is not repeated.
    if (equals == 0 || equals == std::string::npos) return usage_error("--env takes NAME=VALUE");
    if (!entry.env.emplace(pair.substr(0, equals), pair.substr(equals + 1)).second)
      return usage_error("--env sets " + in_quotes(pair.substr(0, equals)) + " twice");
  }
  return entry;
}

/// Tells the user if the new entry will not start, or is hidden by another of its name.
void explain_if_not_in_effect(command_context& current, const std::string& name,
                              const std::string& file) {
  const auto known = configured_servers::read(current);
  if (!known) return current.screen.warn(known.error().message);
  for (const auto& each : known->untrusted())
    if (each.name == name && each.source == file)
      return current.screen.note("A project's entry starts only after `troupe trust`.\n");
  const auto winner = known->in_effect(name);
  if (!winner)
    current.screen.warn("it will not start, because enableProjectConfig is false");
  else if (winner->source != file)
    current.screen.warn("the entry of that name in " + winner->source + " takes precedence");
  else if (const auto why = known->trust_status_of(*winner).distrust; !why.empty())
    current.screen.note("Here it starts only after `troupe trust`: it " + why + ".\n");
}

result<int> run_add(command_context& current, const invocation& line) {
  if (const auto editable = current.require_files(); !editable) return editable.error();
  auto entry = entry_to_add(line);
  if (!entry) return entry.error();
  const auto file = file_to_add_to(current, line);
  if (!file) return file.error();
  // The user's file serves every project, and a relative path would work in only this one.
  const bool for_user =
      current.sources.files.empty() && (!line.has("--to") || line.value("--to") == "user");
  if (std::error_code ignored; for_user && entry->command.find('/') != std::string::npos &&
                               std::filesystem::exists(entry->command, ignored))
    entry->command = configuration::absolute_path(entry->command);
  if (const auto added = configuration::add_entry(*file, *entry); !added) return added.error();
  report_edit(current, entry->name, "added", *file);
  explain_if_not_in_effect(current, entry->name, *file);
  return 0;
}

}  // namespace

command add() {
  return {
      .name = "add",
      .summary = "Add a server to a configuration file",
      .details =
          "Edits your own mcp.json, unless --to or --config names another file. An entry that\n"
          "is already there is never replaced: `remove` it first. For example:\n\n"
          "  troupe add memory -- npx -y @modelcontextprotocol/server-memory\n"
          "  troupe add tracker https://tracker.example.com/mcp",
      .parameters = {{"NAME", "", "What to call the server", arity::required},
                     {"--env", "K=V", "Set a variable for the server", arity::repeated},
                     {"--header", "'K: V'", "Send a header to a remote server", arity::repeated},
                     {"--to",
                      "WHERE",
                      "user, project (.troupe/mcp.json) or shared (.mcp.json)",
                      arity::optional,
                      nullptr,
                      {"user", "project", "shared"}},
                     {"COMMAND", "", "The program and its arguments, or a URL without the --",
                      arity::rest}},
      // The file may not exist yet.
      .needs = needs::nothing,
      .run = run_add};
}

}  // namespace troupe::cli::commands
