#include "apps/troupe/demo/node_process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <vector>

#include <troupe/result.hpp>

#include "transports/os/background_program.hpp"
#include "transports/os/processes.hpp"

namespace troupe::cli {

node_process::node_process(const std::string& folder, const std::string& name) {
  const auto settings_file = folder + "/node.json";
  std::ofstream{settings_file} << "{}";
  std::vector<std::string> words{transports::own_program_file(),
                                 "node",
                                 "--listen",
                                 "127.0.0.1:0",
                                 "--tls-dir",
                                 folder + '/' + name,
                                 "--project",
                                 folder,
                                 "--config",
                                 settings_file,
                                 "--log-level",
                                 "off"};
  const auto arguments = transports::argv_of(words);
  auto home = "TROUPE_HOME=" + folder;
  std::vector<char*> environment{home.data()};
  for (char** next = environ; *next != nullptr; ++next)
    if (!std::string_view{*next}.starts_with("TROUPE_HOME=")) environment.push_back(*next);
  environment.push_back(nullptr);

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0 || (pid_ = fork()) < 0)
    throw bad_result{{.message = "a node could not be started"}};
  if (pid_ == 0) {
    // Ctrl-C is for the tour alone.
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(ends[1], STDERR_FILENO);
    execve(arguments[0], arguments.data(), environment.data());
    _exit(1);
  }
  errors_ = transports::unique_fd{ends[0]};
  close(ends[1]);

  std::string said;
  for (char next = 0; next != '\n'; said += next)
    if (read(errors_.get(), &next, 1) <= 0) break;
  if (!said.starts_with("Node listening at ")) {
    end(true);
    throw bad_result{{.message = "a node could not be started: " + said}};
  }
  said.pop_back();
  address_ = said.substr(said.rfind(' ') + 1);
}

void node_process::end(bool with_sigkill) {
  if (pid_ <= 0) return;
  kill(pid_, with_sigkill ? SIGKILL : SIGTERM);
  while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) continue;
  pid_ = 0;
}

}  // namespace troupe::cli
