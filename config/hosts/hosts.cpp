#include "config/hosts/hosts.hpp"

#include <filesystem>

#include "config/hosts/readers/readers.hpp"
#include "config/hosts/troupe/format.hpp"
#include "config/paths.hpp"
#include "protocol/text/text.hpp"

namespace troupe::configuration {
namespace {

namespace fs = std::filesystem;

/// Collects a host's locations. A folder that is not known is empty, and so is all below it.
class config_location_list {
 public:
  explicit config_location_list(const discovery_context& around) : around_(around) {}

  std::string variable(std::string_view name, const std::string& otherwise = {}) const {
    const auto given = around_.environment.find(name);
    const bool is_set = given != around_.environment.end() && given->second.starts_with('/');
    return is_set ? given->second : otherwise;
  }

  static std::string below(const std::string& folder, std::string_view name) {
    return folder.empty() ? folder : (fs::path{folder} / name).string();
  }

  std::string home(std::string_view name) const { return below(variable("HOME"), name); }

  std::string settings(std::string_view name) const {
    return below(variable("XDG_CONFIG_HOME", home(".config")), name);
  }

  config_location_list& user(const std::string& path, host_reader reader = nullptr) {
    if (!path.empty()) found.push_back({path, file_owner::user, reader});
    return *this;
  }

  config_location_list& project(std::string_view name, host_reader reader = nullptr) {
    found.push_back({below(around_.project_dir, name), file_owner::project, reader});
    return *this;
  }

  /// `name` is relative to the system's folder, or absolute.
  config_location_list& system(std::string_view name, bool is_exclusive = false) {
    found.push_back(
        {below(around_.system_dir, name), file_owner::administrator, nullptr, is_exclusive});
    return *this;
  }

  config_location_list& system_rules(std::string_view name, host_reader reader) {
    system(name).found.back().reader = reader;
    return *this;
  }

  /// The names in a folder, sorted.
  static std::set<std::string> names_in(const std::string& folder) {
    std::set<std::string> names;
    std::error_code failure;
    for (fs::directory_iterator each{folder, failure}; !failure && each != fs::directory_iterator{};
         each.increment(failure))
      names.insert(each->path().filename());
    return names;
  }

  const std::string& project_dir() const { return around_.project_dir; }
  const std::string& system_dir() const { return around_.system_dir; }

  std::vector<host_location> found;

 private:
  const discovery_context& around_;
};

template <void (*Fill)(config_location_list&)>
std::vector<host_location> locate_with(const discovery_context& around) {
  config_location_list at{around};
  Fill(at);
  return std::move(at.found);
}

void claude_code_places(config_location_list& at) {
  at.user(at.below(at.variable("CLAUDE_CONFIG_DIR", at.variable("HOME")), ".claude.json"));
  at.project(".mcp.json").system("claude-code/managed-mcp.json", true);
  constexpr auto rules = read_claude_code_settings;
  const std::string fragments = "claude-code/managed-settings.d/";
  at.system_rules("claude-code/managed-settings.json", rules);
  for (const auto& name : at.names_in(at.below(at.system_dir(), fragments)))
    if (name.ends_with(".json")) at.system_rules(fragments + name, rules);
  at.user(at.below(at.variable("CLAUDE_CONFIG_DIR", at.home(".claude")), "settings.json"), rules);
  at.project(".claude/settings.json", rules).project(".claude/settings.local.json", rules);
}

void claude_desktop_places(config_location_list& at) {
  at.user(at.settings("Claude/claude_desktop_config.json"));
}

void cursor_places(config_location_list& at) {
  at.user(at.home(".cursor/mcp.json")).project(".cursor/mcp.json");
}

/// Where VS Code keeps its data on a machine that it reaches over SSH, in WSL or in a container.
constexpr const char* vscode_server_folders[] = {".vscode-server-insiders/data",
                                                 ".vscode-server/data"};

void vscode_places(config_location_list& at) {
  for (const auto* edition : vscode_server_folders) {
    const auto folder = at.home(edition);
    at.user(at.below(folder, "Machine/settings.json")).user(at.below(folder, "User/mcp.json"));
  }
  for (const auto* edition : {"Code - Insiders/User", "Code/User"}) {
    const auto folder = at.settings(edition);
    for (const auto& profile : at.names_in(at.below(folder, "profiles")))
      at.user(at.below(folder, "profiles/" + profile + "/mcp.json"));
    at.user(at.below(folder, "settings.json")).user(at.below(folder, "mcp.json"));
  }
  at.project(".vscode/settings.json").project(".vscode/mcp.json");
}

void windsurf_places(config_location_list& at) {
  for (const auto* folder : {".codeium", ".codeium/windsurf-next", ".codeium/windsurf"})
    at.user(at.below(at.home(folder), "mcp_config.json"));
  constexpr auto settings = read_devin_settings;
  at.user(at.settings("devin/config.json"), settings).user(at.settings("devin/mcp_config.json"));
  at.project(".devin/config.json", settings).project(".devin/mcp_config.json");
  at.project(".devin/config.local.json", settings).project(".devin/mcp_config.local.json");
}

void gemini_places(config_location_list& at) {
  // This variable takes the place of the home folder, and not of `.gemini`.
  const auto home = at.variable("GEMINI_CLI_HOME", at.variable("HOME"));
  const auto overrides = at.variable("GEMINI_CLI_SYSTEM_SETTINGS_PATH", "gemini-cli/settings.json");
  at.system(at.variable("GEMINI_CLI_SYSTEM_DEFAULTS_PATH",
                        fs::path{overrides}.replace_filename("system-defaults.json")));
  at.user(at.below(home, ".gemini/settings.json"));
  at.project(".gemini/settings.json").system(overrides);
  at.user(at.below(home, ".gemini/mcp-server-enablement.json"), read_gemini_switches);
  constexpr auto rules = read_gemini_policies;
  const std::string own = ".gemini/policies/";
  const std::string managed = "gemini-cli/policies/";
  for (const auto& name : at.names_in(at.below(home, own)))
    if (name.ends_with(".toml")) at.user(at.below(home, own + name), rules);
  for (const auto& name : at.names_in(at.below(at.project_dir(), own)))
    if (name.ends_with(".toml")) at.project(own + name, rules);
  for (const auto& name : at.names_in(at.below(at.system_dir(), managed)))
    if (name.ends_with(".toml")) at.system_rules(managed + name, rules);
}

void codex_places(config_location_list& at) {
  at.system("codex/config.toml");
  at.user(at.below(at.variable("CODEX_HOME", at.home(".codex")), "config.toml"));
  at.project(".codex/config.toml").system_rules("codex/requirements.toml", read_codex_requirements);
}

void opencode_places(config_location_list& at) {
  const auto user_folder = [&](const std::string& folder) {
    at.user(at.below(folder, "opencode.json")).user(at.below(folder, "opencode.jsonc"));
  };
  at.user(at.settings("opencode/config.json"));
  user_folder(at.settings("opencode"));
  at.user(at.variable("OPENCODE_CONFIG"));
  at.project("opencode.json").project("opencode.jsonc");
  at.project(".opencode/opencode.json").project(".opencode/opencode.jsonc");
  user_folder(at.variable("OPENCODE_CONFIG_DIR"));
  at.system("opencode/opencode.json").system("opencode/opencode.jsonc");
}

void zed_places(config_location_list& at) {
  at.user(at.settings("zed/settings.json")).project(".zed/settings.json");
}

void cline_places(config_location_list& at) {
  constexpr auto file = "settings/cline_mcp_settings.json";
  const auto own = at.variable("CLINE_DIR", at.home(".cline"));
  const auto data = at.variable("CLINE_DATA_DIR", at.below(own, "data"));
  const auto in_vscode = std::string{"User/globalStorage/saoudrizwan.claude-dev/"} + file;
  for (const auto* edition : vscode_server_folders) at.user(at.below(at.home(edition), in_vscode));
  at.user(at.below(at.settings("Code"), in_vscode));
  at.user(at.variable("CLINE_MCP_SETTINGS_PATH", at.below(data, file)));
}

void omp_places(config_location_list& at) {
  at.user(at.below(at.variable("PI_CODING_AGENT_DIR", at.home(".omp/agent")), "mcp.json"));
  at.project(".omp/mcp.json");
}

void kimi_places(config_location_list& at) {
  at.user(at.below(at.variable("KIMI_CODE_HOME", at.home(".kimi-code")), "mcp.json"));
  at.project(".kimi-code/mcp.json");
}

std::vector<host_location> locate_troupe(const discovery_context& around) {
  const auto own = user_config_path(around.environment);
  return config_location_list{around}.user(own ? *own : "").project(".troupe/mcp.json").found;
}

host_contents read_troupe(const field& root, const std::string& /*project_dir*/) {
  auto entries = read_entries(root, troupe_entries()).drafts;
  // Troupe's overlays are applied when entries are selected, and not as files are joined.
  for (auto& entry : entries) entry.is_overlay = false;
  return {std::move(entries)};
}

constexpr host_format host_table[] = {
    {"troupe", "Troupe", read_troupe, locate_troupe},
    {"claude-code", "Claude Code", read_claude_code, locate_with<claude_code_places>},
    {"claude-desktop", "Claude Desktop", read_claude_desktop, locate_with<claude_desktop_places>},
    {"cursor", "Cursor", read_cursor, locate_with<cursor_places>},
    {"vscode", "VS Code", read_vscode, locate_with<vscode_places>},
    {"windsurf", "Devin Desktop", read_windsurf, locate_with<windsurf_places>},
    {"gemini", "Gemini CLI", read_gemini, locate_with<gemini_places>},
    {"codex", "Codex", read_codex, locate_with<codex_places>},
    {"opencode", "OpenCode", read_opencode, locate_with<opencode_places>},
    {"zed", "Zed", read_zed, locate_with<zed_places>},
    {"cline", "Cline", read_cline, locate_with<cline_places>},
    {"omp", "oh-my-pi", read_omp, locate_with<omp_places>},
    {"kimi", "Kimi Code", read_kimi, locate_with<kimi_places>},
};

error unknown_host(const std::string& name) {
  std::vector<std::string> known;
  std::string list;
  for (const auto& host : host_table) list += known.emplace_back(host.name) + ", ";
  const auto advice = protocol::suggestion(name, known);
  return {errc::usage, "unknown host \"" + protocol::escape_line(name.substr(0, 80)) + '"' +
                           (advice.empty() ? "; choose from " + list + "or all" : advice)};
}

}  // namespace

result<document> host_format::parse(std::string bytes, const std::string& path) const {
  return name == "codex" || (name == "gemini" && path.ends_with(".toml"))
             ? document::parse_toml(std::move(bytes), path)
             : document::parse(std::move(bytes), path);
}

std::span<const host_format> all_hosts() {
  return host_table;
}

const host_format* find_host(std::string_view name) {
  // Windsurf's new name. The old one stays in output, where scripts may read it.
  if (name == "devin") name = "windsurf";
  const auto* found = std::ranges::find(host_table, name, &host_format::name);
  return found == std::end(host_table) ? nullptr : found;
}

result<std::vector<const host_format*>> hosts_named(const std::vector<std::string>& names) {
  std::vector<const host_format*> chosen;
  for (const auto& name : names) {
    if (name != "all" && find_host(name) == nullptr) return unknown_host(name);
    for (const auto& host : host_table)
      if ((name == "all" ? !host.is_troupe() : find_host(name) == &host) &&
          std::ranges::count(chosen, &host) == 0)
        chosen.push_back(&host);
  }
  return chosen;
}

}  // namespace troupe::configuration
