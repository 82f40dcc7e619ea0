#include "transports/chat/checkpoints/ignore_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "transports/os/files.hpp"

namespace troupe::transports {

void add_ignore_file(protocol::ignore_rules& rules, int folder, const std::string& name,
                     std::size_t folder_length) {
  constexpr std::size_t most_bytes = std::size_t{1} << 20;
  if (const auto content = read_file_at(folder, name, most_bytes))
    rules.add(*content, folder_length);
}

protocol::ignore_rules outer_ignore_rules(const std::string& project, bool is_home) {
  protocol::ignore_rules rules;
  // For projects without a `.gitignore`, which can also take them back.
  rules.add("node_modules/\n__pycache__/\n.venv/\n", project.size());
  if (is_home) rules.add("/.*/", project.size());
  auto top = project;
  while (top.size() > 1 && access((top + ".git").c_str(), F_OK) != 0)
    top.resize(top.rfind('/', top.size() - 2) + 1);
  if (top.size() == 1) return rules;
  const auto own_rules = rules.size();
  add_ignore_file(rules, AT_FDCWD, top + ".git/info/exclude", top.size());
  for (auto length = top.size(); length < project.size();) {
    add_ignore_file(rules, AT_FDCWD, project.substr(0, length) + ".gitignore", length);
    length = project.find('/', length) + 1;
    // A project that its repository ignores is no part of it.
    if (rules.ignores(project.substr(0, length - 1), true)) {
      rules.truncate(own_rules);
      break;
    }
  }
  return rules;
}

}  // namespace troupe::transports
