#include "config/paths.hpp"

#include <filesystem>

#include "config/defaults.hpp"
#include "config/failure.hpp"

namespace troupe::configuration {
namespace {

namespace fs = std::filesystem;

result<std::string> user_path(const string_map& environment, const std::string& xdg_variable,
                              const char* below_home, const char* file) {
  const auto variable = [&](const std::string& name) {
    const auto found = environment.find(name);
    return found == environment.end() ? fs::path{} : fs::path{found->second};
  };
  fs::path folder;
  if (const auto own = variable("TROUPE_HOME"); !own.empty()) {
    folder = own;
  } else if (const auto xdg = variable(xdg_variable); xdg.is_absolute()) {
    folder = xdg / "troupe";
  } else if (const auto home = variable("HOME"); home.is_absolute()) {
    folder = home / below_home / "troupe";
  } else {
    return config_error("none of TROUPE_HOME, " + xdg_variable + " and HOME names a folder");
  }
  return absolute_path(folder / file);
}

}  // namespace

result<std::string> user_config_path(const string_map& environment) {
  return user_path(environment, "XDG_CONFIG_HOME", ".config", "mcp.json");
}

result<std::string> store_path(const string_map& environment) {
  return user_path(environment, "XDG_DATA_HOME", ".local/share", "store.db");
}

result<std::string> state_dir(const string_map& environment) {
  return user_path(environment, "XDG_STATE_HOME", ".local/state", "");
}

std::string project_config_path(const std::string& project_dir) {
  return fs::path{project_dir} / ".troupe" / "mcp.json";
}

std::string shared_project_config_path(const std::string& project_dir) {
  return fs::path{project_dir} / ".mcp.json";
}

}  // namespace troupe::configuration
