#include "apps/troupe/editing/history_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "apps/troupe/terminal/style.hpp"

namespace troupe::cli {
namespace {

namespace fs = std::filesystem;

result<void> append_privately(const fs::path& path, const std::string& text) {
  std::error_code ignored;
  if (fs::create_directories(path.parent_path(), ignored))
    fs::permissions(path.parent_path(), fs::perms::owner_all, ignored);
  const int fd = open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  // A link to /dev/null is the usual way to keep no history.
  const bool written = fd >= 0 && (!fs::is_regular_file(path, ignored) || fchmod(fd, 0600) == 0) &&
                       write(fd, text.data(), text.size()) == std::ssize(text);
  const int cause = errno;
  if (fd >= 0) close(fd);
  if (written) return {};
  return error{
      .code = errc::config,
      .message = "cannot save the history in " + path.string() + ": " + std::strerror(cause)};
}

}  // namespace

std::vector<std::string> history_file::load() const {
  std::vector<std::string> lines;
  std::ifstream file{path_};
  for (std::string line; std::getline(file, line);) lines.push_back(line);

  const bool overgrown = lines.size() >= 2 * capacity;
  if (lines.size() > capacity) lines.erase(lines.begin(), lines.end() - capacity);
  if (overgrown) {
    const auto shorter = path_.string() + '.' + std::to_string(getpid());
    std::error_code ignored;
    if (append_privately(shorter, join(lines, "\n") + '\n')) fs::rename(shorter, path_, ignored);
    fs::remove(shorter, ignored);
  }
  return lines;
}

result<void> history_file::append(const std::string& line) const {
  return append_privately(path_, line + '\n');
}

}  // namespace troupe::cli
