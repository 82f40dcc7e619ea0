#include "config/policy/sharing.hpp"

#include <algorithm>
#include <cctype>
#include <set>
#include <utility>

#include "config/policy/filters.hpp"
#include "config/policy/trust.hpp"
#include "config/resolve.hpp"
#include "config/values/headers_helper.hpp"
#include "config/values/placeholders.hpp"
#include "config/values/sandbox_fields.hpp"
#include "config/values/variables.hpp"
#include "protocol/json/view.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/digest.hpp"
#include "protocol/text/text.hpp"

namespace troupe::configuration {
namespace {

// clang-format off
constexpr std::string_view markers[] = {
    "AGENT", "AI_AGENT", "ALACRITTY_WINDOW_ID", "ATUIN_HISTORY_ID", "ATUIN_SESSION", "CLAUDECODE",
    "CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS",
    "CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN",
    "CLAUDE_CODE_PERSONS_COREDUMP_FILTER", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SSE_PORT",
    "CODEX_THREAD_ID", "COLORFGBG", "COLORTERM", "COLUMNS", "COREPACK_ENABLE_AUTO_PIN",
    "CURSOR_TRACE_ID", "DESKTOP_STARTUP_ID", "GEMINI_CLI",
    "GNOME_TERMINAL_SCREEN", "GPG_TTY", "INVOCATION_ID", "JOURNAL_STREAM", "KITTY_PID",
    "KITTY_WINDOW_ID", "KONSOLE_DBUS_SESSION", "KONSOLE_DBUS_WINDOW", "LINES", "LS_COLORS",
    "NoDefaultCurrentDirectoryInExePath",
    "OLDPWD", "OPENCODE", "OPENCODE_PID", "PWD", "SHLVL", "SSH_CLIENT", "SSH_CONNECTION", "SSH_TTY",
    "STARSHIP_SESSION_KEY", "STY", "SYSTEMD_EXEC_PID", "TERM", "TERM_PROGRAM",
    "TERM_PROGRAM_VERSION", "TERM_SESSION_ID", "TMUX", "TMUX_PANE",
    "TROUPE_LIMITS", "TROUPE_STARTED_BY", "VSCODE_IPC_HOOK_CLI",
    "VSCODE_PID", "VTE_VERSION", "WEZTERM_PANE", "WINDOW", "WINDOWID", "WT_SESSION",
    "XDG_ACTIVATION_TOKEN", "XDG_SESSION_ID", "ZELLIJ_PANE_ID", "_",
    "npm_config_user_agent",};
// clang-format on
static_assert(std::ranges::is_sorted(markers));

/// In the order of `share_mode`.
constexpr std::string_view share_names[] = {"project", "global", "session", "auto"};

/// Besides browsers, these keep what one conversation did in memory.
constexpr std::string_view stateful_packages[] = {"@browsermcp/",        "chrome-devtools-mcp",
                                                  "desktop-commander",   "mcp-selenium",
                                                  "sequential-thinking", "sequentialthinking"};

/// Their source keeps nothing in the process from one call to the next. Each program is the last
/// part of its package's name, with `mcp-` in front for those from npm.
constexpr std::string_view stateless_npm_packages[] = {"server-filesystem", "server-memory"};
constexpr std::string_view stateless_python_packages[] = {"mcp-server-fetch", "mcp-server-git",
                                                          "mcp-server-time"};

bool is_package(std::string_view word, std::string_view package) {
  // An alias such as `name@npm:other` is another package.
  return word.substr(0, word.find_first_of("@=", 1)) == package &&
         word.find(':') == std::string_view::npos;
}

bool runs_stateless_package(const server_config& entry) {
  const auto program = std::string_view{entry.command}.substr(entry.command.rfind('/') + 1);
  // What follows a launcher's first operand belongs to the server.
  const auto found =
      std::ranges::find_if(entry.args, [](const auto& word) { return !word.starts_with('-'); });
  auto operand = found != entry.args.end() ? *found : std::string{};
  for (const auto name : stateless_npm_packages) {
    const auto package = "@modelcontextprotocol/" + std::string{name};
    if (program == "mcp-" + std::string{name} ||
        ((program == "npx" || program == "bunx") && is_package(operand, package)) ||
        (program == "node" && (operand.ends_with('/' + package + "/dist/index.js") ||
                               operand.ends_with("/.bin/mcp-" + std::string{name}))))
      return true;
  }
  const bool runs_module =
      program.starts_with("python") && found != entry.args.begin() && *std::prev(found) == "-m";
  std::ranges::replace(operand, '_', '-');
  return std::ranges::any_of(stateless_python_packages, [&](auto package) {
    return program == package ||
           ((program == "uvx" || runs_module) && is_package(operand, package));
  });
}

/// Every text of the entry that variables can fill in, a line each.
std::string expandable_text(const server_config& entry) {
  std::string text;
  for (const auto& part : {entry.command, entry.cwd, entry.env_file, entry.url,
                           entry.bearer_token_variable, entry.ca_file})
    text.append(part) += '\n';
  const auto& oauth = entry.oauth;
  for (const auto& part : {oauth.scope, oauth.client_id, oauth.client_secret, oauth.private_key,
                           oauth.client_metadata_url, oauth.issuer, oauth.issuer_metadata_url,
                           oauth.redirect_uri, oauth.assertion, oauth.idp_token_url,
                           oauth.idp_client_id, oauth.idp_client_secret, oauth.resource})
    text.append(part) += '\n';
  for (const auto& word : entry.args) text.append(word) += '\n';
  if (entry.roots)
    for (const auto& root : *entry.roots) text.append(root) += '\n';
  for (const auto& path : sandbox_paths_of(entry)) text.append(path) += '\n';
  for (const auto* map : {&entry.env, &entry.headers})
    for (const auto& [name, value] : *map) text.append(value) += '\n';
  return text;
}

/// Takes any mention for a use, since a `!command` or a script can read variables in many ways.
bool mentions(std::string_view text, std::string_view name) {
  const auto is_in_name = [&](std::size_t at) {
    return at < text.size() &&
           (text[at] == '_' || std::isalnum(static_cast<unsigned char>(text[at])) != 0);
  };
  for (auto at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1))
    if (!is_in_name(at - 1) && !is_in_name(at + name.size())) return true;
  return name == "HOME" && text.find('~') != std::string_view::npos;
}

bool is_relative_path(std::string_view path) {
  return !path.empty() && path.front() != '/' && path.front() != '~' &&
         !path.starts_with("${HOME}");
}

/// Whether a word, or the value of an option, is `.` or `..` or begins with such a folder.
bool has_dotted_path(std::string_view words) {
  constexpr std::string_view breaks = " \t=\"'";
  while (!words.empty()) {
    const auto word = words.substr(0, words.find_first_of(breaks));
    const auto folder = word.substr(0, word.find('/'));
    if (folder == "." || folder == "..") return true;
    words.remove_prefix(std::min(words.size(), word.size() + 1));
  }
  return false;
}

bool names_the_project(const server_config& entry, std::string_view text) {
  const auto program = std::string_view{entry.command}.substr(0, entry.command.find(' '));
  const auto in_value = [](const auto& variable) { return has_dotted_path(variable.second); };
  if (entry.cwd.empty() &&
      (has_dotted_path(entry.command) || std::ranges::any_of(entry.args, has_dotted_path) ||
       std::ranges::any_of(entry.env, in_value)))
    return true;
  const auto is_relative_root = [](const std::string& root) {
    return is_relative_path(root) && !root.starts_with("file:");
  };
  if (entry.roots && std::ranges::any_of(*entry.roots, is_relative_root)) return true;
  if (std::ranges::any_of(sandbox_paths_of(entry), is_relative_path)) return true;
  return is_relative_path(entry.cwd) || is_relative_path(entry.env_file) ||
         is_relative_path(entry.ca_file) ||
         (is_relative_path(program) && program.find('/') != std::string_view::npos) ||
         mentions(text, "CLAUDE_PROJECT_DIR") ||
         has_placeholder(entry.syntax, text, placeholder::kind::project) ||
         has_placeholder(entry.syntax, text, placeholder::kind::project_name);
}

/// A plain command line is the same server in any file, and after `troupe attach NAME --`.
server_config essence_of(server_config entry, std::string_view text) {
  entry.share = share_of(entry);
  if (entry.transport == transport_kind::stdio && entry.env.empty() && !entry.use_oauth &&
      !entry.sandbox &&
      text.find_first_of(is_other_hosts(entry.syntax) ? "~" : "$~") == std::string_view::npos &&
      !has_placeholder(entry.syntax, text) &&
      entry.command.find_first_of(" \t") == std::string::npos) {
    entry.syntax = value_syntax::literal;
    entry.from_project = false;
  }
  return entry;
}

/// Another host's local entry with its variables filled in, which is how that host gives it to
/// `troupe attach NAME --`. Gives nothing if that takes more than the environment.
std::optional<server_config> as_its_host_runs_it(server_config entry, std::string_view text,
                                                 const std::string& project_dir,
                                                 const string_map& environment) {
  const bool is_claude_code = entry.syntax == value_syntax::claude_code;
  const bool is_codex = entry.imported_from == "codex" && entry.syntax == value_syntax::literal;
  if ((!is_claude_code && !is_codex && !is_other_hosts(entry.syntax)) ||
      entry.transport != transport_kind::stdio || entry.use_oauth || !entry.env_file.empty() ||
      entry.sandbox || fetches_values(entry) || text.find('~') != std::string_view::npos ||
      entry.command.find_first_of(" \t") != std::string::npos)
    return std::nullopt;
  bool is_complete = true;
  const auto look_up = [&](std::string_view name) -> std::optional<std::string> {
    const auto found = environment.find(name);
    is_complete = is_complete && found != environment.end() && !found->second.empty();
    return is_complete ? found->second : "";
  };
  const auto fill = [&](std::string& value) {
    if (is_codex) return;
    if (is_claude_code) {
      const auto expanded = expand(value, look_up);
      is_complete = is_complete && expanded;
      value = expanded.value_or("");
      return;
    }
    value = replace_placeholders(entry.syntax, value, [&](const placeholder& found) {
      if (found.what == placeholder::kind::project) return project_dir;
      is_complete = is_complete && found.what == placeholder::kind::variable;
      return look_up(found.name).value();
    });
  };
  for (auto* value : {&entry.command, &entry.cwd}) fill(*value);
  for (auto& word : entry.args) fill(word);
  for (auto& [name, value] : entry.env)
    if (passes_variable_on(entry, name, value))
      value = look_up(value).value();
    else if (!is_literal_env(entry, name))
      fill(value);
  if (!is_complete) return std::nullopt;
  entry.share = share_of(entry);
  entry.syntax = value_syntax::literal;
  entry.from_project = entry.literal_env = false;
  entry.literal_env_keys.clear();
  return entry;
}

std::set<std::string> root_uris(const json_text& roots) {
  std::set<std::string> uris;
  for (const auto& root : protocol::json_view{roots}.elements())
    uris.insert(root.value["uri"].string().value_or(""));
  return uris;
}

}  // namespace

bool has_personal_logins(const server_config& entry) {
  const bool has_own_credentials =
      entry.transport == transport_kind::stdio || !entry.bearer_token_variable.empty() ||
      std::ranges::any_of(entry.headers, [](const auto& header) {
        // A value that is only a variable may come out empty, and OAuth then applies.
        const auto& [name, value] = header;
        return protocol::equals_ignoring_case(name, "Authorization") && value != name &&
               !value.empty() && !protocol::is_one_of(value.front(), "${ \t");
      });
  return !entry.shared_login && entry.transport != transport_kind::in_process &&
         (entry.oauth.grant.empty() || entry.oauth.grant == "authorization_code") &&
         (entry.use_oauth || !has_own_credentials);
}

share_mode share_of(const server_config& entry) {
  if (entry.share) return *entry.share;
  const auto text = expandable_text(entry);
  const bool stateful =
      is_browser_server(entry) || std::ranges::any_of(stateful_packages, [&](auto package) {
        return text.find(package) != std::string::npos;
      });
  return stateful ? share_mode::session : share_mode::automatic;
}

std::optional<share_mode> share_mode_named(std::string_view word) {
  const auto* found = std::ranges::find(share_names, word);
  if (found == std::end(share_names)) return std::nullopt;
  return static_cast<share_mode>(found - std::begin(share_names));
}

std::string_view name_of(share_mode mode) {
  return share_names[static_cast<std::size_t>(mode)];
}

protocol::server_state_kind state_kind_of(const server_config& entry) {
  using kind = protocol::server_state_kind;
  if (entry.stateless) return *entry.stateless ? kind::declared_stateless : kind::stateful;
  return runs_stateless_package(entry) ? kind::stateless : kind::stateful;
}

bool fetches_values(const server_config& entry) {
  return runs_commands(entry) ||
         has_placeholder(entry.syntax, expandable_text(entry), placeholder::kind::file);
}

std::string digest_of_values(const server_config& entry, const protocol::launch& filled) {
  if (!fetches_values(entry)) return {};
  const auto& oauth = filled.oauth.config;
  auto all = filled.url;
  const auto add = [&](const std::string& value) { all.append(1, '\0').append(value); };
  for (const auto* secret : {&oauth.client_secret, &oauth.private_key, &oauth.idp_client_secret})
    add(*secret);
  for (const auto& word : filled.args) add(word);
  for (const auto& [name, value] : filled.headers) add(value);
  for (const auto& [name, value] : filled.environment)
    if (entry.env.contains(name)) add(value);
  return protocol::sha256_hex(all);
}

bool runs_commands(const server_config& entry) {
  if (headers_helper_of(entry) != nullptr) return true;
  return entry.syntax == value_syntax::troupe &&
         expandable_text(entry).find("\n!") != std::string::npos;
}

std::string command_dir_of(const server_config& entry, const std::string& project_dir) {
  // A user's command must not pick up code from whichever project happens to be open.
  const auto& file = entry.source;
  // A project's rule about an imported server makes a project's entry of it, with the same source.
  const bool is_the_users =
      !entry.from_project || (!entry.imported_from.empty() && !file.starts_with(project_dir + '/'));
  const bool has_own_folder = is_the_users && file.starts_with('/') && !file.starts_with("/dev/") &&
                              !file.starts_with("/proc/");
  return has_own_folder ? file.substr(0, file.rfind('/') + 1) : project_dir;
}

string_map env_file_variables(const server_config& entry, const config& around) {
  const server_config file_only{.name = entry.name,
                                .command = "env",
                                .env_file = entry.env_file,
                                .inherit_env = false,
                                .syntax = entry.syntax};
  const auto environment = around.environment.value_or(string_map{});
  auto launch = resolve(file_only, {around.project_dir, environment}, {});
  return launch ? std::move(launch->environment) : string_map{};
}

std::span<const std::string_view> marker_variables() {
  return markers;
}

std::string sharing_criteria::digest() const {
  auto all = entry + project + '\0' + command_dir;
  for (const auto& [name, value] : variables)
    all.append(1, '\0').append(name).append(1, '=').append(value);
  return protocol::sha256_hex(all);
}

sharing_criteria sharing_criteria_of(const server_config& entry, const std::string& project_dir,
                                     const string_map& environment) {
  const bool global = share_of(entry) == share_mode::global;
  const auto text = expandable_text(entry);
  sharing_criteria terms;
  // A variable counts the same whether the entry sets it or the environment has it.
  auto filled = global ? std::nullopt : as_its_host_runs_it(entry, text, project_dir, environment);
  const auto final_text = filled ? expandable_text(*filled) : text;
  if (filled) terms.variables = std::exchange(filled->env, {});
  terms.entry = content_hash(filled ? *filled : essence_of(entry, text));
  if (!global || names_the_project(entry, text)) terms.project = project_dir;
  if (runs_commands(entry)) terms.command_dir = command_dir_of(entry, project_dir);
  if (has_placeholder(entry.syntax, text, placeholder::kind::file))
    terms.command_dir = entry.source;
  for (const auto& [name, value] : environment) {
    const bool is_marker = std::ranges::binary_search(markers, std::string_view{name}) ||
                           (name == "CLAUDE_PROJECT_DIR" && value == project_dir);
    // The files that a server writes for one client must not get another's permissions.
    if (!(global || is_marker) || name == "TROUPE_UMASK" || mentions(final_text, name))
      terms.variables.emplace(name, value);
  }
  return terms;
}

std::vector<std::string> differences(const sharing_criteria& one, const sharing_criteria& other) {
  constexpr std::size_t most_named = 8;
  std::vector<std::string> found;
  if (one.entry != other.entry) found.emplace_back("the entry");
  if (one.project != other.project)
    found.emplace_back("the project");
  else if (one.entry == other.entry && one.command_dir != other.command_dir)
    found.emplace_back("the folder of its !command");
  std::set<std::string> names;
  for (const auto& [from, to] : {std::pair{&one, &other}, std::pair{&other, &one}})
    for (const auto& [name, value] : from->variables)
      if (const auto twin = to->variables.find(name);
          twin == to->variables.end() || twin->second != value)
        names.insert(name);
  std::string list;
  std::size_t count = 0;
  for (const auto& name : names)
    if (++count <= most_named)
      list.append(count > 1 ? ", " : "").append(protocol::escape_line(name));
  if (count > most_named) list += " and " + std::to_string(count - most_named) + " more";
  if (count > 0) found.push_back((count == 1 ? "the variable " : "the variables ") + list);
  return found;
}

bool same_roots(const json_text& one, const json_text& other) {
  return root_uris(one) == root_uris(other);
}

}  // namespace troupe::configuration
