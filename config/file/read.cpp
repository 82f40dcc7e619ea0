#include "config/file/read.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <array>

#include "config/file/descriptor.hpp"

namespace troupe::configuration {
namespace {

int open_for_reading(const std::string& path, pipe_policy policy) {
  const int wait_flag = policy == pipe_policy::refuse ? O_NONBLOCK : 0;
  const int fd = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | wait_flag);
  // Many programs give their children a socket as input, and a socket cannot be opened by name.
  if (fd < 0 && errno == ENXIO && path == "/dev/stdin")
    return ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
  return fd;
}

error too_large(const std::string& path) {
  return file_error(path,
                    "is larger than the limit of " + protocol::describe_bytes(max_file_bytes));
}

}  // namespace

result<file_content> read_file(const std::string& path, pipe_policy policy) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) {
    if (errno == ENOENT || errno == ENOTDIR) return file_content{};
    return errno_error(path, "cannot be read");
  }
  if (S_ISDIR(status.st_mode)) return file_error(path, "is a folder, not a file");
  const bool regular = S_ISREG(status.st_mode);
  if (!regular && policy == pipe_policy::refuse) return file_error(path, "is not a regular file");
  if (static_cast<std::size_t>(status.st_size) > max_file_bytes) return too_large(path);

  const descriptor file{open_for_reading(path, policy)};
  if (!file) return errno_error(path, "cannot be read");
  file_content content{.kind = regular ? file_kind::regular : file_kind::stream};
  std::array<char, 16384> block{};
  while (content.bytes.size() <= max_file_bytes) {
    const auto count = ::read(file.get(), block.data(), block.size());
    if (count == 0) return content;
    if (count > 0) {
      content.bytes.append(block.data(), count);
    } else if (errno == EAGAIN && !regular) {
      pollfd readable{.fd = file.get(), .events = POLLIN};
      ::poll(&readable, 1, -1);
    } else if (errno != EINTR) {
      return errno_error(path, "cannot be read");
    }
  }
  return too_large(path);
}

}  // namespace troupe::configuration
