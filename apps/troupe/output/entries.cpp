#include "apps/troupe/output/entries.hpp"

#include "config/editing/entry_writer.hpp"
#include "config/policy/inheritance.hpp"
#include "config/policy/overlays.hpp"
#include "config/values/headers_helper.hpp"
#include "config/values/oauth_fields.hpp"
#include "config/values/sandbox_fields.hpp"
#include "config/values/variables.hpp"
#include "config/values/word_list.hpp"
#include "protocol/json/array.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

std::string verbatim(std::string_view text) {
  return escape_json(protocol::json_string(text));
}

std::string map_json(const string_map& values) {
  if (values.empty()) return {};
  protocol::object_writer object;
  for (const auto& [name, value] : values) object.string(name, value);
  return object.str();
}

/// The values of `env`, `headers` and `oauth` that a shell would run, without their `!`.
std::vector<std::string> shell_commands(const server_config& entry) {
  std::vector<std::string> found;
  if (const auto* helper = configuration::headers_helper_of(entry)) found.push_back(*helper);
  if (entry.syntax != value_syntax::troupe) return found;
  for (const auto& [name, text] : entry.env)
    if (text.starts_with('!') && !configuration::is_literal_env(entry, name))
      found.push_back(text.substr(1));
  for (const auto& [name, text] : entry.headers)
    if (text.starts_with('!') && !entry.literal_headers) found.push_back(text.substr(1));
  for (const auto& [key, member, kind] : configuration::oauth_values)
    if (kind == configuration::oauth_value::secret && (entry.oauth.*member).starts_with('!'))
      found.push_back((entry.oauth.*member).substr(1));
  return found;
}

string_map oauth_members(const server_config& entry) {
  string_map given;
  for (const auto& each : configuration::oauth_values)
    if (const auto& text = entry.oauth.*each.member; !text.empty()) given[each.key] = text;
  if (!entry.oauth.send_resource) given["sendResource"] = "false";
  for (const auto& [name, value] : entry.oauth.authorization_params)
    given["authorizationParams." + name] = value;
  return given;
}

std::string sandbox_json(const sandbox_config& sandbox) {
  protocol::object_writer object;
  for (const auto& [key, member] : configuration::sandbox_lists)
    if (!(sandbox.*member).empty()) object.raw(key, protocol::array_of(sandbox.*member));
  return object.raw("network", sandbox.network ? "true" : "false").str();
}

}  // namespace

std::string entry_text(const server_config& entry, const trust_status& known, const style& theme) {
  auto out = theme.bold(protocol::escape_line(entry.name));
  if (!entry.enabled) out += theme.dim(" (disabled)");
  if (!known.trusted) out += theme.yellow(" (not trusted)");
  out += '\n';
  const auto row = [&](std::string_view label, const std::string& value) {
    out += "  " + theme.dim(pad(label, 10)) + value + '\n';
  };
  const auto optional_row = [&](std::string_view label, const std::string& value) {
    if (!value.empty()) row(label, verbatim(value));
  };
  optional_row("command", entry.command);
  if (auto words = entry.args; !words.empty()) {
    for (auto& word : words) word = verbatim(word);
    row("args", join(words, " "));
  }
  optional_row("url", entry.url);
  optional_row("node", join(entry.node, ", "));
  const bool needs_review = !entry.command.empty() && !known.trusted;
  optional_row("cwd", entry.cwd.empty() && needs_review ? known.project_dir : entry.cwd);
  for (const auto& [name, text] : entry.env) row("env", verbatim(name) + ": " + verbatim(text));
  optional_row("envFile", entry.env_file);
  if (entry.sandbox) row("sandbox", escape_json(sandbox_json(*entry.sandbox)));
  if (entry.memory_limit) row("memory", "up to " + protocol::describe_bytes(*entry.memory_limit));
  if (needs_review && entry.inherit_env)
    row("inherits", configuration::inherits_credentials(entry)
                        ? theme.yellow("all your environment variables, credentials included")
                        : "your environment variables, but only the credentials that it names");
  for (const auto& [name, text] : entry.headers)
    if (&text != configuration::headers_helper_of(entry))
      row("header", verbatim(name) + ": " + verbatim(text));
  if (const auto& name = entry.bearer_token_variable; !name.empty())
    row("sends", "the variable " + verbatim(name) + " as its token");
  optional_row("caFile", entry.ca_file);
  if (entry.use_oauth && !entry.oauth.resource.empty())
    row("gets", theme.yellow("your token for " + verbatim(entry.oauth.resource)));
  for (const auto& [name, text] : oauth_members(entry)) row("oauth", name + ": " + verbatim(text));
  for (const auto& line : shell_commands(entry)) row("also runs", theme.yellow(verbatim(line)));
  const bool is_overlay = configuration::is_overlay(entry);
  // A switch that is turned on becomes an overlay and keeps its trust, so its fields count too.
  if (!configuration::has_target(entry))
    for (const auto& member : configuration::write_entry(entry).members)
      if (configuration::is_listed(member.key, configuration::overlay_fields) &&
          (is_overlay || member.key != "enabled"))
        row("sets", member.key + ": " + escape_json(member.json));
  optional_row("source", entry.source);
  if (!known.shadows.empty())
    row(is_overlay ? "changes" : "shadows",
        theme.yellow("the entry of this name in " + verbatim(known.shadows)));
  if (!known.distrust.empty()) row("waits", theme.yellow("it " + known.distrust));
  if (!entry.problem.empty()) row("error", theme.red(protocol::escape_line(entry.problem)));
  return out;
}

std::string entry_json(const server_config& entry, const trust_status& known) {
  protocol::object_writer item;
  const auto optional_member = [&](std::string_view key, const std::string& value) {
    if (!value.empty()) item.string(key, value);
  };
  const bool has_target = configuration::has_target(entry);
  auto transport = entry.detects_transport ? "auto" : to_string(entry.transport);
  if (!has_target && entry.transport == transport_kind::stdio) transport = "none";
  item.string("name", entry.name).string("transport", transport);
  optional_member("command", entry.command);
  if (!entry.command.empty()) item.raw("args", protocol::array_of(entry.args));
  optional_member("url", entry.url);
  optional_member("cwd", entry.cwd);
  if (!entry.node.empty()) item.raw("node", protocol::array_of(entry.node));
  optional_member("envFile", entry.env_file);
  optional_member("bearerTokenEnvVar", entry.bearer_token_variable);
  optional_member("caFile", entry.ca_file);
  optional_member("auth", entry.use_oauth ? "oauth" : "");
  if (entry.inherit_secrets) item.raw("inheritEnv", "true");
  if (entry.sandbox) item.raw("sandbox", sandbox_json(*entry.sandbox));
  if (entry.memory_limit)
    item.integer("memoryLimitBytes", static_cast<std::int64_t>(*entry.memory_limit));
  if (entry.deferred) item.raw("deferred", "true");
  if (entry.startup_timeout) item.integer("startupTimeoutMs", entry.startup_timeout->count());
  if (entry.tool_timeout) item.integer("toolTimeoutMs", entry.tool_timeout->count());
  if (entry.enabled_tools) item.raw("enabledTools", protocol::array_of(*entry.enabled_tools));
  if (!entry.disabled_tools.empty())
    item.raw("disabledTools", protocol::array_of(entry.disabled_tools));
  item.raw("env", map_json(entry.env))
      .raw("headers", map_json(entry.headers))
      .raw("oauth", map_json(oauth_members(entry)))
      .raw("enabled",
           entry.enabled && (has_target || configuration::is_overlay(entry)) ? "true" : "false")
      .raw("trusted", known.trusted ? "true" : "false");
  optional_member("source", entry.source);
  optional_member("importedFrom", entry.imported_from);
  optional_member("shadows", known.shadows);
  optional_member("untrustedBecause", known.distrust);
  optional_member("error", entry.problem);
  return item.str();
}

}  // namespace troupe::cli
