#include "config/editing/entry_writer.hpp"

#include "config/values/oauth_fields.hpp"
#include "config/values/sandbox_fields.hpp"
#include "protocol/json/writer.hpp"

namespace troupe::configuration {
namespace {

new_member member(std::string key, const std::string& text) {
  return {std::move(key), protocol::json_string(text)};
}

new_member member(std::string key, bool flag) {
  return {std::move(key), flag ? "true" : "false"};
}

new_member member(std::string key, milliseconds duration) {
  return {std::move(key), std::to_string(duration.count())};
}

new_member member(std::string key, const std::vector<std::string>& list) {
  std::string items;
  for (const auto& item : list)
    items.append(items.empty() ? "" : ", ").append(protocol::json_string(item));
  return {std::move(key), "[" + items + "]"};
}

new_member member(std::string key, const string_map& map) {
  new_member object{std::move(key)};
  for (const auto& [name, value] : map) object.members.push_back(member(name, value));
  return object;
}

new_member member(std::string key, const oauth_config& oauth) {
  new_member object{std::move(key)};
  for (const auto& each : oauth_values)
    if (const auto& text = oauth.*each.member; !text.empty())
      object.members.push_back(member(each.key, text));
  if (!oauth.send_resource) object.members.push_back(member("sendResource", false));
  if (!oauth.authorization_params.empty())
    object.members.push_back(member("authorizationParams", oauth.authorization_params));
  return object;
}

new_member member(std::string key, const sandbox_config& sandbox) {
  new_member object{std::move(key)};
  for (const auto& list : sandbox_lists)
    if (const auto& paths = sandbox.*list.member; !paths.empty())
      object.members.push_back(member(list.key, paths));
  object.members.push_back(member("network", sandbox.network));
  return object;
}

template <class T>
new_member member(std::string key, const std::optional<T>& value) {
  return member(std::move(key), value.value());
}

}  // namespace

new_member write_entry(const server_config& entry) {
  new_member object{entry.name};
  const server_config usual;
  const auto add = [&](const char* key, auto field) {
    if (entry.*field != usual.*field) object.members.push_back(member(key, entry.*field));
  };
  const auto add_word = [&](const char* key, std::string_view word, bool wanted) {
    if (wanted) object.members.push_back(member(key, std::string{word}));
  };
  add_word("type", to_string(entry.transport),
           entry.transport != transport_kind::stdio || !entry.url.empty());
  add("command", &server_config::command);
  add("args", &server_config::args);
  add("cwd", &server_config::cwd);
  add("env", &server_config::env);
  add("envFile", &server_config::env_file);
  if (!entry.inherit_env || entry.inherit_secrets)
    object.members.push_back(member("inheritEnv", entry.inherit_env));
  add_word("envPolicy", "literal", entry.literal_env);
  add("envLiteralKeys", &server_config::literal_env_keys);
  add("url", &server_config::url);
  add("headers", &server_config::headers);
  add_word("headerPolicy", "origin-locked", entry.literal_headers);
  add("bearerTokenEnvVar", &server_config::bearer_token_variable);
  add("caFile", &server_config::ca_file);
  add_word("auth", "oauth", entry.use_oauth);
  add("oauth", &server_config::oauth);
  add("enabled", &server_config::enabled);
  add("startupTimeoutMs", &server_config::startup_timeout);
  add("toolTimeoutMs", &server_config::tool_timeout);
  add("sharedLogin", &server_config::shared_login);
  add("retryIdempotent", &server_config::retry_idempotent);
  add("enabledTools", &server_config::enabled_tools);
  add("disabledTools", &server_config::disabled_tools);
  add("instructions", &server_config::instructions);
  add("deferred", &server_config::deferred);
  add("lazy", &server_config::lazy);
  add("protocol", &server_config::protocol);
  add("node", &server_config::node);
  add_word("share", "project", entry.share == share_mode::project);
  add_word("share", "global", entry.share == share_mode::global);
  add_word("share", "session", entry.share == share_mode::session);
  add_word("share", "auto", entry.share == share_mode::automatic);
  add("stateless", &server_config::stateless);
  add("roots", &server_config::roots);
  add("sandbox", &server_config::sandbox);
  add_word("memoryLimit", std::to_string(entry.memory_limit.value_or(0) >> 20) + "MiB",
           entry.memory_limit.has_value());
  add("required", &server_config::required);
  return object;
}

}  // namespace troupe::configuration
