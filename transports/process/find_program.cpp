#include "transports/process/find_program.hpp"

#include <unistd.h>

#include <filesystem>
#include <sstream>

namespace troupe::transports {

std::string find_program(const std::string& command, const string_map& environment,
                         const std::string& cwd) {
  const auto in_folder = [&](const std::string& folder) {
    const auto file = std::filesystem::path{cwd} / folder / command;
    std::error_code ignored;
    const bool runs =
        std::filesystem::is_regular_file(file, ignored) && access(file.c_str(), X_OK) == 0;
    return runs ? file.string() : std::string{};
  };
  if (command.find('/') != std::string::npos) return in_folder("");
  const auto path = environment.find("PATH");
  std::istringstream folders{path == environment.end() ? "/usr/local/bin:/usr/bin:/bin"
                                                       : path->second};
  for (std::string folder; std::getline(folders, folder, ':');)
    if (auto file = in_folder(folder); !file.empty()) return file;
  return {};
}

}  // namespace troupe::transports
