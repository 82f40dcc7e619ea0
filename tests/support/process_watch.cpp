#include "tests/support/process_watch.hpp"

#include <poll.h>
#include <sys/inotify.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <system_error>

namespace troupe::test {
namespace {

/// Empty if there is no such file, or its process ends meanwhile.
std::string content_of(const std::filesystem::path& file) {
  std::ostringstream content;
  content << std::ifstream{file, std::ios::binary}.rdbuf();
  return content.str();
}

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) {
    ++count;
  }
  return count;
}

bool wait_readable(int fd, const deadline& limit) {
  pollfd event{fd, POLLIN, 0};
  while (poll(&event, 1, limit.left_ms()) <= 0) {
    if (limit.left_ms() == 0) return false;
  }
  return true;
}

}  // namespace

int deadline::left_ms() const {
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(end_ - std::chrono::steady_clock::now());
  return std::max(static_cast<int>(left.count()), 0);
}

std::vector<pid_t> descendants(pid_t pid) {
  std::map<pid_t, std::vector<pid_t>> children;
  for (const auto& entry : std::filesystem::directory_iterator{"/proc"}) {
    const pid_t id = std::atoi(entry.path().filename().c_str());
    const auto stat = id > 0 ? content_of(entry.path() / "stat") : "";
    // `pid (name) state parent ...`
    if (!stat.empty()) children[std::stoi(stat.substr(stat.rfind(')') + 4))].push_back(id);
  }
  auto found = children[pid];
  for (std::size_t next = 0; next < found.size(); ++next) {
    const auto& below = children[found[next]];
    found.insert(found.end(), below.begin(), below.end());
  }
  return found;
}

bool wait_gone(pid_t pid, std::chrono::milliseconds timeout) {
  if (pid <= 0) throw std::invalid_argument("not a process id");
  const auto pidfd = static_cast<int>(syscall(SYS_pidfd_open, pid, 0));
  // Some kernels give the last two for a process that is being reaped.
  if (pidfd < 0 && (errno == ESRCH || errno == EINVAL || errno == ENOENT)) return true;
  if (pidfd < 0) throw std::system_error(errno, std::generic_category(), "pidfd_open");
  const bool gone = wait_readable(pidfd, deadline{timeout});
  close(pidfd);
  return gone;
}

bool wait_for_text(const std::filesystem::path& file, std::string_view text, std::size_t count,
                   std::chrono::milliseconds timeout) {
  const int changes = inotify_init1(IN_CLOEXEC);
  if (inotify_add_watch(changes, file.parent_path().c_str(), IN_MODIFY | IN_MOVED_TO) < 0) {
    throw std::system_error(errno, std::generic_category(), "watching " + file.string());
  }
  const deadline limit{timeout};
  const auto found = [&] { return occurrences(content_of(file), text) >= count; };
  std::array<char, 4096> events;
  while (!found() && limit.left_ms() > 0 && wait_readable(changes, limit)) {
    if (read(changes, events.data(), events.size()) < 0) break;
  }
  close(changes);
  return found();
}

}  // namespace troupe::test
