#include "config/formats/confinement.hpp"
#include "config/hosts/hosts.hpp"
#include "config/hosts/troupe/format.hpp"
#include "config/policy/overlays.hpp"
#include "config/values/word_list.hpp"

namespace troupe::configuration {
namespace {

/// Whether a policy field has the one value that it can have.
bool read_policy(const field& source, const std::string& value) {
  if (!source.value().is(value)) source.fail("must be \"" + value + "\" or be left out");
  return source.value().is(value);
}

void read_share(const field& source, entry_draft& entry) {
  if (source.value().is("project")) entry.share = share_mode::project;
  if (source.value().is("global")) entry.share = share_mode::global;
  if (source.value().is("session")) entry.share = share_mode::session;
  if (source.value().is("auto")) entry.share = share_mode::automatic;
  if (!entry.share) source.fail(R"(must be "auto", "project", "global" or "session")");
}

void read_node(const field& source, entry_draft& entry) {
  if (source.value().is_string()) return source.read(entry.node.emplace_back());
  if (source.value().is_array()) source.read(entry.node);
  if (entry.node.empty()) source.fail("must be the name of a node, or a list of names");
}

void read_inheritance(const field& source, entry_draft& entry) {
  source.read(entry.inherit_env);
  entry.inherit_secrets = source.value().is_true();
}

void read_from(const field& source, entry_draft& entry) {
  source.read(entry.imported_from);
  entry.is_overlay = true;
  const auto* host = find_host(entry.imported_from);
  if (host == nullptr || host->is_troupe()) source.fail(R"(must be a host, such as "cursor")");
}

bool has_overlay_field(protocol::json_view entry) {
  for (const auto& member : entry.members())
    if (is_listed(member.key.string().value_or(""), overlay_fields)) return true;
  return false;
}

/// Marks an entry that only changes another, and refuses the fields that it must not change.
void finish_overlay(const field& source, entry_draft& entry) {
  const bool has_from = !entry.imported_from.empty();
  // An entry that is switched off starts nothing, whatever else it has.
  if (!has_from && (source.find("command") || source.find("url") || !entry.enabled ||
                    !has_overlay_field(source.value())))
    return;
  entry.is_overlay = true;
  for (const auto& rule : troupe_entry_fields()) {
    const auto member = source.find(rule.key);
    if (!member || is_listed(rule.key, overlay_fields) || is_listed(rule.key, "from,description"))
      continue;
    member->fail(std::string{has_from ? R"(cannot go with "from")"
                                      : R"(needs a "command" or a "url" beside it)"} +
                 "; to change it in an imported server, edit its host's file or copy the entry");
  }
  if (!entry.problem.empty()) entry.imported_from.clear();
}

void finish_project_entry(const field& source, entry_draft& entry) {
  if (const auto from = source.find("from")) from->fail("can be set only in your own file");
  entry.imported_from.clear();
  finish_overlay(source, entry);
}

bool is_setting(const std::string& key) {
  const auto rules = settings_fields();
  return std::ranges::find(rules, key, &field_rule<settings>::key) != rules.end();
}

bool looks_like_overlay(const field& member) {
  return !is_setting(member.key()) && has_overlay_field(member.value());
}

constexpr field_rule<entry_draft> entry_rules[] = {
    {"type", read_type},
    {"command", read_command},
    {"args", read_args},
    {"cwd", into<&server_config::cwd>},
    {"env", into<&server_config::env>},
    {"envFile", into<&server_config::env_file>},
    {"inheritEnv", read_inheritance},
    {"envPolicy", [](const field& source,
                     entry_draft& entry) { entry.literal_env = read_policy(source, "literal"); }},
    {"envLiteralKeys", into<&server_config::literal_env_keys>},
    {"url", read_url},
    {"headers", into<&server_config::headers>},
    {"headerPolicy",
     [](const field& source, entry_draft& entry) {
       entry.literal_headers = read_policy(source, "origin-locked");
     }},
    {"bearerTokenEnvVar", into<&server_config::bearer_token_variable>},
    {"caFile", into<&server_config::ca_file>},
    {"auth", [](const field& source,
                entry_draft& entry) { entry.use_oauth = read_policy(source, "oauth"); }},
    {"oauth", read_oauth},
    {"enabled", read_enabled},
    {"disabled", read_disabled},
    {"startupTimeoutMs", into<&server_config::startup_timeout>},
    {"toolTimeoutMs", into<&server_config::tool_timeout>},
    {"sharedLogin", into<&server_config::shared_login>},
    {"retryIdempotent", into<&server_config::retry_idempotent>},
    {"enabledTools", into<&server_config::enabled_tools>},
    {"disabledTools", into<&server_config::disabled_tools>},
    {"instructions", into<&server_config::instructions>},
    {"deferred", into<&server_config::deferred>},
    {"lazy", into<&server_config::lazy>},
    {"required", into<&server_config::required>},
    {"protocol", into<&server_config::protocol>},
    {"description", annotation},
    {"share", read_share},
    {"stateless", into<&server_config::stateless>},
    {"roots", into<&server_config::roots>},
    {"sandbox", read_sandbox},
    {"memoryLimit", read_memory_limit},
    {"node", read_node},
    {"from", read_from},
};

bool is_closed_to_projects(const std::string& key) {
  return key != "startupTimeoutMs" && key != "toolTimeoutMs" && key != "$schema" && is_setting(key);
}

}  // namespace

field_table<entry_draft> troupe_entry_fields() {
  return entry_rules;
}

entry_format troupe_entries() {
  return {value_syntax::troupe, entry_rules, finish_overlay, looks_like_overlay};
}

std::vector<server_config> read_troupe_file(const field& root, settings& target) {
  auto found = read_entries(root, troupe_entries());
  for (const auto& member : found.others) read_member(member, settings_fields(), target);
  return found.servers();
}

std::vector<server_config> read_troupe_project_file(const field& root, settings& target) {
  auto found = read_entries(
      root, {value_syntax::troupe, entry_rules, finish_project_entry, looks_like_overlay});
  for (const auto& member : found.others) {
    if (is_closed_to_projects(member.key())) {
      member.warn("cannot be set by a project's file and has no effect");
    } else {
      read_member(member, settings_fields(), target);
    }
  }
  return found.servers();
}

}  // namespace troupe::configuration
