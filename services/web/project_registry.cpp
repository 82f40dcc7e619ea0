#include "services/web/project_registry.hpp"

#include <algorithm>
#include <filesystem>

#include "config/policy/shared_variables.hpp"
#include "config/policy/sharing.hpp"
#include "protocol/text/digest.hpp"
#include "protocol/text/text.hpp"

namespace troupe::web {

std::string digest_of_environment(const string_map& environment) {
  std::string all;
  for (const auto& [name, value] : environment)
    if (!std::ranges::binary_search(configuration::marker_variables(), std::string_view{name}))
      all.append(name).append("=").append(value).push_back('\0');
  return protocol::sha256_hex(all);
}

result<std::string> project_registry::add(saved_state& next, const std::string& path,
                                          const string_map& environment,
                                          const std::string& demo_home) {
  constexpr std::size_t most_projects = 200;
  std::error_code failure;
  saved_project added{std::filesystem::canonical(path, failure), demo_home};
  if (!path.starts_with('/') || !std::filesystem::is_directory(added.path, failure))
    return error{errc::usage,
                 '"' + protocol::escape_line(path) + "\" is not the absolute path of a folder"};
  auto repaired = added.path;
  protocol::repair_utf8(repaired);
  if (repaired != added.path)
    return error{errc::usage, "the path " + protocol::escape_line(added.path) + " is not UTF-8"};
  auto& projects = next.projects;
  if (const auto known = std::ranges::find(projects, added.path, &saved_project::path);
      known != projects.end()) {
    if (demo_home.empty()) added = *known;
    projects.erase(known);
  }
  if (!environment.empty()) {
    added.environment_digest = digest_of_environment(environment);
    environments_[added.path] = latest_ = environment;
  }
  projects.insert(projects.begin(), added);
  projects.resize(std::min(projects.size(), most_projects));
  return added.path;
}

result<project_context> project_registry::open(const std::string& path, const person& who) const {
  const auto& projects = state_.current().projects;
  const auto saved = std::ranges::find(projects, path, &saved_project::path);
  const bool is_saved = saved != projects.end();
  if (!who.may_open(path) || (!is_saved && !with_chats_.contains(path) && who.project.empty()))
    return error{errc::denied,
                 '"' + protocol::escape_line(path) + "\" is not one of your projects here"};
  project_context found{path, configuration::basic_variables(latest_)};
  if (!is_saved) return found;
  if (!saved->demo_home.empty()) {
    found.is_demo = true;
    std::erase_if(found.environment,
                  [](const auto& each) { return each.first.starts_with("XDG_"); });
    found.environment["HOME"] = found.environment["TROUPE_HOME"] = saved->demo_home;
  } else if (const auto given = environments_.find(path); given != environments_.end()) {
    found.environment = given->second;
  } else if (!saved->environment_digest.empty()) {
    // All or none, because a key must not be used without the endpoint that came with it.
    found.has_lost_variables = saved->environment_digest != digest_of_environment(daemons_);
    if (!found.has_lost_variables) found.environment = daemons_;
  }
  return found;
}

}  // namespace troupe::web
