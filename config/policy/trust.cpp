#include "config/policy/trust.hpp"

#include <filesystem>
#include <type_traits>

#include "config/file/read.hpp"
#include "config/policy/overlays.hpp"
#include "config/values/oauth_fields.hpp"
#include "config/values/sandbox_fields.hpp"
#include "protocol/text/digest.hpp"
#include "protocol/text/text.hpp"

namespace troupe::configuration {
namespace {

namespace fs = std::filesystem;

/// Where the path in one of Git's one-line files leads; empty if nowhere.
fs::path follow(const fs::path& file, std::string_view prefix = "") {
  const auto content = read_file(file);
  if (!content || !content->bytes.starts_with(prefix)) return {};
  const auto target = protocol::trim(std::string_view{content->bytes}.substr(prefix.size()));
  if (target.empty()) return {};
  std::error_code ignored;
  return fs::canonical(file.parent_path() / target, ignored);
}

/// The main worktree, or the bare repository, that `root` is a linked worktree of; else `root`.
fs::path main_worktree(const fs::path& root) {
  // Anybody can write a `.git` file that points at another repository. Only that repository can
  // hold a record, in its own `worktrees` folder, that points back.
  const auto record = follow(root / ".git", "gitdir:");
  if (record.empty() || follow(record / "gitdir") != root / ".git") return root;
  const auto common = follow(record / "commondir");
  if (common.empty() || record.parent_path() != common / "worktrees") return root;
  if (common.filename() == ".git") return common.parent_path();
  // A clone can hold a folder named `worktrees`, but none named `.git`. The suffix keeps such a
  // look-alike from passing for the project that it was checked out into.
  return common / ".git";
}

// Each form carries its length, so no two values of a type share one.
std::string form(const std::string& text) {
  return std::to_string(text.size()) + ":" + text;
}

std::string form(milliseconds duration) {
  return form(std::to_string(duration.count()));
}

template <class T>
requires std::is_enum_v<T> || std::is_same_v<T, bool> std::string form(T value) {
  return form(std::to_string(static_cast<int>(value)));
}

std::string form(const std::vector<std::string>& list) {
  std::string out;
  for (const auto& item : list) out += form(item);
  return form(out);
}

std::string form(const string_map& map) {
  std::string out;
  for (const auto& [key, value] : map) out += form(key) + form(value);
  return form(out);
}

std::string form(std::size_t number) {
  return form(std::to_string(number));
}

std::string form(const sandbox_config& sandbox) {
  auto out = form(sandbox.network);
  for (const auto& list : sandbox_lists) out += form(sandbox.*list.member);
  return form(out);
}

template <class T>
std::string form(const std::optional<T>& value) {
  return form(value ? form(*value) : std::string{});
}

/// Fields that have their default are left out, so that a new field does not make trust lapse.
std::string canonical(const server_config& entry) {
  // Stops compiling when a field is added. Give each name that decides what runs a line below.
  const auto& [name, transport, command, args, cwd, env, env_file, inherit_env, literal_env,
               literal_env_keys, url, headers, literal_headers, bearer_token_variable, ca_file,
               use_oauth, oauth, enabled, startup_timeout, tool_timeout, retry_idempotent,
               enabled_tools, disabled_tools, instructions, deferred, lazy, protocol, share, node,
               syntax, source, from_project, problem, imported_from, detects_transport,
               inherit_secrets, roots, stateless, shared_login, sandbox, memory_limit, required] =
      entry;
  const server_config usual;
  std::string out;
  const auto add = [&](const char* label, const auto& value, const auto& usual_value) {
    if (value != usual_value) out += label + ("=" + form(value));
  };
  add("name", name, usual.name);
  add("transport", transport, usual.transport);
  add("command", command, usual.command);
  add("args", args, usual.args);
  add("cwd", cwd, usual.cwd);
  add("env", env, usual.env);
  add("env_file", env_file, usual.env_file);
  add("inherit_env", inherit_env, usual.inherit_env);
  add("literal_env", literal_env, usual.literal_env);
  add("literal_env_keys", literal_env_keys, usual.literal_env_keys);
  add("url", url, usual.url);
  add("headers", headers, usual.headers);
  add("literal_headers", literal_headers, usual.literal_headers);
  add("bearer_token_variable", bearer_token_variable, usual.bearer_token_variable);
  add("ca_file", ca_file, usual.ca_file);
  add("use_oauth", use_oauth, usual.use_oauth);
  for (const auto& each : oauth_values) add(each.key, oauth.*each.member, std::string{});
  add("sendResource", oauth.send_resource, usual.oauth.send_resource);
  add("authorizationParams", oauth.authorization_params, usual.oauth.authorization_params);
  add("enabled", enabled, usual.enabled);
  add("startup_timeout", startup_timeout, usual.startup_timeout);
  add("tool_timeout", tool_timeout, usual.tool_timeout);
  add("retry_idempotent", retry_idempotent, usual.retry_idempotent);
  add("enabled_tools", enabled_tools, usual.enabled_tools);
  add("disabled_tools", disabled_tools, usual.disabled_tools);
  add("instructions", instructions, usual.instructions);
  add("deferred", deferred, usual.deferred);
  add("lazy", lazy, usual.lazy);
  add("protocol", protocol, usual.protocol);
  add("share", share, usual.share);
  add("shared_login", shared_login, usual.shared_login);
  add("node", node, usual.node);
  add("syntax", syntax, usual.syntax);
  add("source", source, usual.source);
  add("from_project", from_project, usual.from_project);
  add("problem", problem, usual.problem);
  add("inherit_secrets", inherit_secrets, usual.inherit_secrets);
  add("roots", roots, usual.roots);
  add("stateless", stateless, usual.stateless);
  add("sandbox", sandbox, usual.sandbox);
  add("memory_limit", memory_limit, usual.memory_limit);
  return out;
}

}  // namespace

bool trusts_folder(const std::string& project_dir, const string_map& environment,
                   const fingerprint_set& trusted) {
  const auto home = environment.find("HOME");
  std::error_code ignored;
  return trusted.contains(folder_fingerprint) ||
         (home != environment.end() && fs::equivalent(project_dir, home->second, ignored));
}

std::string repository_identity(const std::string& project_dir) {
  std::error_code failure;
  const auto project = fs::canonical(project_dir, failure);
  if (failure) return project_dir;
  // The path below the root stays part of the identity: `./server.js` is another program in each
  // folder, and one that is unpacked inside a repository must not share that repository's trust.
  for (auto root = project; root.has_relative_path(); root = root.parent_path()) {
    if (!fs::exists(root / ".git", failure)) continue;
    const auto main = main_worktree(root);
    return root == project ? main : main / project.lexically_relative(root);
  }
  return project;
}

std::string fingerprint(const server_config& entry) {
  auto essence = entry;
  essence.source.clear();
  // An overlay's timeouts apply to somebody else's server.
  if (!is_overlay(entry)) {
    essence.startup_timeout.reset();
    essence.tool_timeout.reset();
  }
  // These come from Claude Code's settings, and only when that host is imported.
  if (entry.syntax == value_syntax::claude_code) essence.disabled_tools.clear();
  // Its text has the file's path.
  if (!essence.problem.empty()) essence.problem = "invalid";
  return protocol::sha256_hex(canonical(essence));
}

std::string content_hash(const server_config& entry) {
  auto content = entry;
  content.name.clear();
  content.source.clear();
  return protocol::sha256_hex(canonical(content));
}

}  // namespace troupe::configuration
