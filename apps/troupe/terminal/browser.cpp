#include "apps/troupe/terminal/browser.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <vector>

#include "apps/troupe/terminal/argv.hpp"
#include "config/values/command_line.hpp"
#include "transports/os/descriptor_limit.hpp"
#include "transports/threads/runtime_thread.hpp"

namespace troupe::cli {
namespace {

std::vector<std::string> browser_command(const std::string& link, const string_map& environment) {
  const auto value_of = [&](std::string_view name) {
    const auto found = environment.find(name);
    return found != environment.end() ? found->second : std::string{};
  };
  const auto browsers = value_of("BROWSER");
  const auto chosen = configuration::split_command_line(browsers.substr(0, browsers.find(':')));
  auto words = chosen ? *chosen : std::vector<std::string>{};
  if (words.empty() && value_of("DISPLAY").empty() && value_of("WAYLAND_DISPLAY").empty())
    return {};
  if (words.empty()) words = {"xdg-open"};
  const auto place = std::ranges::find(words, "%s");
  (place != words.end() ? *place : words.emplace_back()) = link;
  return words;
}

}  // namespace

bool open_in_browser(const std::string& link, const string_map& environment) {
  auto words = browser_command(link, environment);
  if (words.empty()) return false;
  const auto arguments = argv_of(words);

  // It must neither write over the prompt nor end with a Ctrl-C that is meant for the login.
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int failure =
      posix_spawnp(&child, arguments[0], &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (failure != 0) return false;
  transports::give_original_limit_to(child);
  transports::start_runtime_thread("troupe-browser", [child] {
    waitpid(child, nullptr, 0);
  }).detach();
  return true;
}

}  // namespace troupe::cli
