#include "config/file/read.hpp"
#include "config/hosts/hosts.hpp"
#include "config/hosts/troupe/format.hpp"
#include "protocol/text/text.hpp"

namespace troupe::configuration {
namespace {

using protocol::json_view;

/// A sign, and the host that it points to. In each table the first that applies decides.
using host_sign = std::pair<std::string_view, std::string_view>;

constexpr host_sign path_endings[] = {
    {"/.troupe/mcp.json", "troupe"},
    {"/troupe/mcp.json", "troupe"},
    {"/.omp/mcp.json", "omp"},
    {"/.omp/agent/mcp.json", "omp"},
    {"/.mcp.json", "claude-code"},
    {"/.claude.json", "claude-code"},
    {"/managed-mcp.json", "claude-code"},
    {"/claude_desktop_config.json", "claude-desktop"},
    {"/.cursor/mcp.json", "cursor"},
    {"/.vscode/mcp.json", "vscode"},
    {"/.vscode/settings.json", "vscode"},
    {"/User/mcp.json", "vscode"},
    {"/User/settings.json", "vscode"},
    {"/Machine/settings.json", "vscode"},
    {"/windsurf/mcp_config.json", "windsurf"},
    {"/devin/mcp_config.json", "windsurf"},
    {"/.devin/mcp_config.json", "windsurf"},
    {"/.devin/mcp_config.local.json", "windsurf"},
    {"/.gemini/settings.json", "gemini"},
    {".toml", "codex"},
    {"/opencode.json", "opencode"},
    {"/opencode.jsonc", "opencode"},
    {"/opencode/config.json", "opencode"},
    {"/zed/settings.json", "zed"},
    {"/.zed/settings.json", "zed"},
    {"/cline_mcp_settings.json", "cline"},
    {"/.kimi-code/mcp.json", "kimi"},
};

constexpr host_sign top_level_keys[] = {
    {"context_servers", "zed"},
    {"customizations", "vscode"},
    {"projects", "claude-code"},
    {"numStartups", "claude-code"},
    {"globalShortcut", "claude-desktop"},
    {"preferences", "claude-desktop"},
    {"mcp", "gemini"},
    {"general", "gemini"},
    {"security", "gemini"},
    {"ui", "gemini"},
    {"disabledServers", "omp"},
    {"enabledServers", "omp"},
};

constexpr host_sign entry_keys[] = {
    {"share", "troupe"},
    {"lazy", "troupe"},
    {"from", "troupe"},
    {"inheritEnv", "troupe"},
    {"retryIdempotent", "troupe"},
    {"protocol", "troupe"},
    {"caFile", "troupe"},
    {"node", "troupe"},
    {"httpUrl", "gemini"},
    {"includeTools", "gemini"},
    {"excludeTools", "gemini"},
    {"trust", "gemini"},
    {"serverUrl", "windsurf"},
    {"autoApprove", "cline"},
    {"alwaysAllow", "cline"},
    {"transportType", "cline"},
    {"headersHelper", "claude-code"},
    {"alwaysLoad", "claude-code"},
    {"requestIdFormat", "omp"},
    {"runtime_id", "kimi"},
};

constexpr host_sign entry_texts[] = {
    {"\"!", "troupe"},           {"${CLAUDE_PROJECT_DIR", "claude-code"},
    {"${file:", "windsurf"},     {"${workspaceFolder", "cursor"},
    {"${userHome}", "cursor"},   {"${env:", "cursor"},
    {"\"CLIENT_ID\"", "cursor"},
};

template <class Test>
std::string_view first_sign(std::span<const host_sign> signs, Test applies) {
  const auto found = std::ranges::find_if(signs, applies, &host_sign::first);
  return found == signs.end() ? std::string_view{} : found->second;
}

template <class Test>
bool any_entry(json_view entries, Test applies) {
  for (const auto& member : entries.members())
    if (applies(member.value)) return true;
  return false;
}

/// Both VS Code's settings and OpenCode have `mcp.servers`.
std::string_view host_of_mcp(json_view mcp) {
  if (mcp["excluded"].is_array() || mcp["allowed"].is_array()) return "gemini";
  const auto is_opencodes = [](json_view entry) {
    return entry["type"].is("local") || entry["type"].is("remote");
  };
  const auto servers = mcp["servers"];
  return servers.is_object() && !any_entry(mcp, is_opencodes) && !any_entry(servers, is_opencodes)
             ? "vscode"
             : "opencode";
}

std::string_view host_of_entries(json_view entries) {
  const auto by_key = first_sign(entry_keys, [&](std::string_view key) {
    return any_entry(entries, [&](json_view entry) { return !entry[key].empty(); });
  });
  if (!by_key.empty()) return by_key;
  if (any_entry(entries, [](json_view entry) { return entry["transport"].is_object(); }))
    return "cline";
  const auto by_text = first_sign(entry_texts, [&](std::string_view text) {
    return entries.text().find(text) != std::string_view::npos;
  });
  if (!by_text.empty()) return by_text;
  return any_entry(entries, [](json_view entry) { return entry["transport"].is_string(); })
             ? "kimi"
             : "troupe";
}

std::string_view host_of_shape(json_view root) {
  // In a file without a wrapper, a server may have any of these names.
  const auto has = [&](std::string_view key) {
    const auto value = root[key];
    return !value.empty() && !looks_like_entry(value);
  };
  for (const auto& rule : settings_fields())
    if (rule.key != "$schema" && rule.key != servers_key && has(rule.key)) return "troupe";
  const auto entries = root[servers_key];
  if (entries.empty() && has("servers")) return "vscode";
  if (entries.empty() && has("mcp")) return host_of_mcp(root["mcp"]);
  const auto by_key = first_sign(top_level_keys, has);
  return by_key.empty() ? host_of_entries(entries.empty() ? root : entries) : by_key;
}

bool looks_like_toml(const std::string& bytes, const std::string& path) {
  const auto decoded = decode(bytes, path);
  if (!decoded) return false;
  const auto text = protocol::trim(decoded->text);
  return !text.starts_with('{') && !text.starts_with('/') &&
         text.find("mcp_servers") != std::string_view::npos;
}

}  // namespace

result<recognised_file> recognise(std::string bytes, const std::string& path) {
  auto name = first_sign(path_endings, [&](std::string_view end) { return path.ends_with(end); });
  if (name.empty() && looks_like_toml(bytes, path)) name = "codex";
  auto file = name.empty() ? document::parse(std::move(bytes), path)
                           : find_host(name)->parse(std::move(bytes), path);
  if (!file) return file.error();
  if (name.empty()) name = host_of_shape(file->root());
  return recognised_file{find_host(name), std::move(*file)};
}

const host_format* foreign_host_of(const std::string& path) {
  auto content = read_file(path);
  if (!content || content->kind == file_kind::missing || path.ends_with("/.mcp.json"))
    return nullptr;
  const auto found = recognise(std::move(content->bytes), path);
  return found && !found->host->is_troupe() ? found->host : nullptr;
}

}  // namespace troupe::configuration
