#include "apps/troupe/migration/adopt/git.hpp"

#include <sys/wait.h>

#include <cerrno>
#include <filesystem>
#include <vector>

#include "transports/os/background_program.hpp"
#include "transports/process/find_program.hpp"

namespace troupe::cli::adoption {
namespace {

/// The exit status, or -1.
int run_quietly(std::vector<std::string> words, std::vector<std::string> variables) {
  const auto child = transports::start_program(
      {.words = std::move(words), .environment = std::move(variables), .own_session = false});
  if (!child) return -1;
  int status = 0;
  while (waitpid(*child, &status, 0) < 0)
    if (errno != EINTR) return -1;
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

}  // namespace

git_status git_status_of(const std::string& path, const string_map& environment) {
  std::error_code ignored;
  const auto file = std::filesystem::canonical(path, ignored);
  auto folder = file.parent_path();
  while (!std::filesystem::exists(folder / ".git", ignored)) {
    if (!folder.has_relative_path()) return git_status::untracked;
    folder = folder.parent_path();
  }
  const auto git = transports::find_program("git", environment, "/");
  if (git.empty()) return git_status::unknown;
  std::vector<std::string> variables;
  for (const auto& [name, value] : environment)
    if (!name.starts_with("GIT_")) variables.emplace_back(name).append("=").append(value);
  // A repository can name a program as its file system monitor.
  const int status =
      run_quietly({git, "-C", file.parent_path(), "-c", "core.fsmonitor=false",
                   "--literal-pathspecs", "ls-files", "--error-unmatch", "--", file.filename()},
                  std::move(variables));
  if (status == 0) return git_status::tracked;
  return status == 1 ? git_status::untracked : git_status::unknown;
}

}  // namespace troupe::cli::adoption
