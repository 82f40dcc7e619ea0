#include "transports/os/background_program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>

#include "transports/os/unique_fd.hpp"

namespace troupe::transports {

result<pid_t> start_program(background_program program) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
  if (!program.error_file.empty())
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, program.error_file.c_str(),
                                     O_WRONLY | O_APPEND, 0);
  int next = STDERR_FILENO + 1;
  const int first_unused = next + static_cast<int>(program.descriptors.size());
  // Each is first copied above the new numbers, so that none takes another's place.
  std::vector<unique_fd> copies;
  for (const int fd : program.descriptors)
    posix_spawn_file_actions_adddup2(
        &files, copies.emplace_back(fcntl(fd, F_DUPFD_CLOEXEC, first_unused)).get(), next++);
  posix_spawn_file_actions_addclosefrom_np(&files, first_unused);
  if (!program.working_dir.empty())
    posix_spawn_file_actions_addchdir_np(&files, program.working_dir.c_str());

  posix_spawnattr_t traits;
  posix_spawnattr_init(&traits);
  posix_spawnattr_setflags(&traits,
                           static_cast<short>(POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK |
                                              (program.own_session ? POSIX_SPAWN_SETSID : 0)));
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&traits, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&traits, &signals);

  pid_t child = 0;
  const auto& name = program.words.front();
  const int failure =
      posix_spawnp(&child, name.c_str(), &files, &traits, argv_of(program.words).data(),
                   program.environment ? argv_of(*program.environment).data() : environ);
  posix_spawnattr_destroy(&traits);
  posix_spawn_file_actions_destroy(&files);
  if (failure == 0) return child;
  return error{errc::unreachable,
               "cannot start " + name + ": " + std::generic_category().message(failure)};
}

std::vector<char*> argv_of(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

}  // namespace troupe::transports
