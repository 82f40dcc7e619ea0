#pragma once

#include <string>
#include <vector>

#include <troupe/config.hpp>

namespace troupe::configuration {

struct sandbox_list {
  const char* key;
  std::vector<std::string> sandbox_config::*member;
};

/// A sandbox's lists of paths, by their names in a file.
constexpr sandbox_list sandbox_lists[] = {{"read", &sandbox_config::read},
                                          {"write", &sandbox_config::write},
                                          {"denyRead", &sandbox_config::deny_read},
                                          {"denyWrite", &sandbox_config::deny_write}};

/// The paths of all lists; none if the entry has no sandbox.
inline std::vector<std::string> sandbox_paths_of(const server_config& entry) {
  std::vector<std::string> all;
  if (!entry.sandbox) return all;
  for (const auto& list : sandbox_lists)
    for (const auto& path : *entry.sandbox.*list.member) all.push_back(path);
  return all;
}

}  // namespace troupe::configuration
