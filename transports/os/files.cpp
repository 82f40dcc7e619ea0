#include "transports/os/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

namespace troupe::transports {

unique_fd open_private_file(const std::string& path, int flags) {
  return unique_fd{open(path.c_str(), flags | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)};
}

unique_fd open_reference(const std::string& path) {
  return unique_fd{open(path.c_str(), O_PATH | O_CLOEXEC)};
}

unique_fd reopen_descriptor(int fd, int flags) {
  const auto path = "/proc/self/fd/" + std::to_string(fd);
  return unique_fd{open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY)};
}

bool try_lock_byte(int file, lock_kind kind, off_t offset) {
  struct flock byte {};
  byte.l_type = kind == lock_kind::shared ? F_RDLCK : F_WRLCK;
  byte.l_start = offset;
  byte.l_len = 1;
  return fcntl(file, F_OFD_SETLK, &byte) == 0;
}

bool is_locked_before(int file, off_t bytes) {
  struct flock range {};
  range.l_type = F_WRLCK;
  range.l_len = bytes;
  return fcntl(file, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

}  // namespace troupe::transports
