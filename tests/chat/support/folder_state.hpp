#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <string>

namespace troupe::test {

/// Everything below a folder: for each path its mode, and its content or target.
using folder_state = std::map<std::string, std::string>;

inline folder_state state_of(const std::filesystem::path& folder) {
  folder_state found;
  for (const auto& entry : std::filesystem::recursive_directory_iterator{folder}) {
    struct stat facts {};
    lstat(entry.path().c_str(), &facts);
    std::string content;
    if (S_ISLNK(facts.st_mode)) content = read_symlink(entry.path());
    if (std::ifstream file; S_ISREG(facts.st_mode)) {
      file.open(entry.path());
      content.assign(std::istreambuf_iterator<char>{file}, {});
    }
    found[entry.path().lexically_relative(folder)] = std::to_string(facts.st_mode) + ' ' + content;
  }
  return found;
}

/// The paths at which two states differ, each followed by a space.
inline std::string differences(folder_state a, folder_state b) {
  for (const auto& [path, state] : a) b[path];
  std::string paths;
  for (const auto& [path, state] : b)
    if (a[path] != state) paths.append(path) += ' ';
  return paths;
}

}  // namespace troupe::test
