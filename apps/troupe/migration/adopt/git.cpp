#include "apps/troupe/migration/adopt/git.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <vector>

#include "apps/troupe/migration/programs.hpp"
#include "apps/troupe/terminal/argv.hpp"

namespace troupe::cli::adoption {
namespace {

/// The exit status, or -1.
int run_quietly(std::vector<std::string> words, std::vector<std::string> variables) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
  pid_t child = 0;
  const int failure = posix_spawn(&child, words.front().c_str(), &files, nullptr,
                                  argv_of(words).data(), argv_of(variables).data());
  posix_spawn_file_actions_destroy(&files);
  if (failure != 0) return -1;
  int status = 0;
  while (waitpid(child, &status, 0) < 0)
    if (errno != EINTR) return -1;
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

}  // namespace

tracking tracking_of(const std::string& path, const string_map& environment) {
  std::error_code ignored;
  const auto file = std::filesystem::canonical(path, ignored);
  auto folder = file.parent_path();
  while (!std::filesystem::exists(folder / ".git", ignored)) {
    if (!folder.has_relative_path()) return tracking::untracked;
    folder = folder.parent_path();
  }
  const auto git = find_program("git", environment, "/");
  if (git.empty()) return tracking::unknown;
  std::vector<std::string> variables;
  for (const auto& [name, value] : environment)
    if (!name.starts_with("GIT_")) variables.emplace_back(name).append("=").append(value);
  // A repository can name a program as its file system monitor.
  const int status =
      run_quietly({git, "-C", file.parent_path(), "-c", "core.fsmonitor=false",
                   "--literal-pathspecs", "ls-files", "--error-unmatch", "--", file.filename()},
                  std::move(variables));
  if (status == 0) return tracking::tracked;
  return status == 1 ? tracking::untracked : tracking::unknown;
}

}  // namespace troupe::cli::adoption
