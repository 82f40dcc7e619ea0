#pragma once

#include <functional>
#include <map>
#include <string>

#include "config/file/encoding.hpp"
#include "config/file/read.hpp"

namespace troupe::test {

struct host_sample {
  std::string file;
  std::string host;
  /// Where that host keeps such a file, below the home folder, which is also the project.
  std::string place;

  static std::string read(const std::string& name) {
    return configuration::read_file(TROUPE_SOURCE_DIR "/tests/data/configs/hosts/" + name)->bytes;
  }
  std::string bytes() const { return read(file); }
};

inline const host_sample host_samples[] = {
    {"01-claude-code-project.json", "claude-code", ".mcp.json"},
    {"02-claude-code-user.json", "claude-code", ".claude.json"},
    {"04-claude-desktop-windows.json", "claude-desktop",
     ".config/Claude/claude_desktop_config.json"},
    {"05-cursor.json", "cursor", ".cursor/mcp.json"},
    {"06-vscode.jsonc", "vscode", ".vscode/mcp.json"},
    {"07-windsurf.json", "windsurf", ".codeium/windsurf/mcp_config.json"},
    {"08-gemini-settings.json", "gemini", ".gemini/settings.json"},
    {"09-codex-config.toml", "codex", ".codex/config.toml"},
    {"10-opencode.jsonc", "opencode", ".config/opencode/opencode.jsonc"},
    {"11-zed-settings.jsonc", "zed", ".config/zed/settings.json"},
    {"12-cline.json", "cline", ".cline/data/settings/cline_mcp_settings.json"},
    {"13-omp.json", "omp", ".omp/agent/mcp.json"},
    {"14-kimi.json", "kimi", ".kimi-code/mcp.json"}};

inline std::string replacing(std::string text, const std::string& from, const std::string& to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

/// The same file as people and their editors save it, by what is different.
inline std::map<std::string, std::string> saved_forms(const host_sample& sample) {
  using configuration::encoding;
  const auto text = replacing(configuration::decode(sample.bytes(), "")->text, "\r\n", "\n");
  const auto windows = replacing(text, "\n", "\r\n");
  const std::string comment = sample.host == "codex" ? "# café" : "// café";
  return {{"as it is", sample.bytes()},
          {"CRLF and a mark", encode(windows, encoding::marked_utf8)},
          {"UTF-16", encode(windows, encoding::utf16_le)},
          {"no last line feed", text.substr(0, text.find_last_not_of('\n') + 1)},
          {"blanks and empty lines", '\n' + replacing(text, "\n", " \t\n\n")},
          {"comments", comment + '\n' + replacing(text, "\n", ' ' + comment + '\n')}};
}

}  // namespace troupe::test
