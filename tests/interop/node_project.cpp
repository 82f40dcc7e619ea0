#include "tests/interop/node_project.hpp"

#include <stdexcept>

#include <nlohmann/json.hpp>

namespace troupe::test {

namespace {

constexpr auto node_bin = TROUPE_SOURCE_DIR "/.cache/node/bin";
constexpr auto interop_dir = TROUPE_SOURCE_DIR "/tests/interop";

std::string installed(const std::filesystem::path& folder, const std::string& name) {
  const auto file = folder / name;
  if (!exists(file)) throw std::runtime_error(file.string() + " is missing: run scripts/test");
  return file;
}

json node_entry(const std::string& script) {
  return {{"command", installed(node_bin, "node")}, {"args", {installed(interop_dir, script)}}};
}

}  // namespace

node_project::node_project()
    : environment_{{"PATH", std::string{node_bin} + ":/usr/bin:/bin"},
                   {"HOME", home.path()},
                   {"TROUPE_HOME", home.path() / "troupe"},
                   {"npm_config_cache", home.path() / "npm"},
                   {"npm_config_offline", "true"},
                   {"npm_config_update_notifier", "false"}} {
  installed(node_bin, "npx");
  installed(interop_dir, "node_modules");
}

json node_project::everything() {
  return node_entry("node_modules/.bin/mcp-server-everything");
}

json node_project::filesystem() const {
  auto entry = node_entry("node_modules/.bin/mcp-server-filesystem");
  entry["args"].push_back(project.path());
  return entry;
}

json node_project::memory() const {
  auto entry = node_entry("node_modules/.bin/mcp-server-memory");
  entry["env"] = {{"MEMORY_FILE_PATH", home.path() / "memory.jsonl"}};
  return entry;
}

json node_project::memory_through_npx() const {
  auto entry = memory();
  entry["command"] = "npx";
  entry["args"] = {"-y", "@modelcontextprotocol/server-memory"};
  // Where npx finds the package installed.
  entry["cwd"] = interop_dir;
  return entry;
}

json node_project::modern() {
  return node_entry("modern_server.js");
}

config node_project::load(const json& servers) const {
  return load_config({.project_dir = project.path(),
                      .files = {write_configuration(servers)},
                      .environment = environment_})
      .value();
}

command node_project::troupe_command(const json& servers,
                                     const std::vector<std::string>& words) const {
  return isolated({TROUPE_BIN_DIR "/troupe", "--config", write_configuration(servers)}, words);
}

command node_project::node_command(const std::string& script,
                                   const std::vector<std::string>& words) const {
  return isolated({installed(node_bin, "node"), installed(interop_dir, script)}, words);
}

std::string node_project::write_configuration(const json& servers) const {
  return home.write(
      "mcp.json",
      json{{"mcpServers", servers}, {"startupTimeoutMs", milliseconds{patience}.count()}}.dump());
}

command node_project::isolated(std::vector<std::string> argv,
                               const std::vector<std::string>& more) const {
  argv.insert(argv.end(), more.begin(), more.end());
  return {.argv = std::move(argv),
          .env = {environment_.begin(), environment_.end()},
          .cwd = project.path(),
          .inherit_env = false};
}

json new_entity(const std::string& name) {
  const json entity{{"name", name}, {"entityType", "person"}, {"observations", json::array()}};
  return {{"entities", json::array({entity})}};
}

}  // namespace troupe::test
