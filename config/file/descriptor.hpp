#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>

#include "config/failure.hpp"
#include "protocol/text/text.hpp"

namespace troupe::configuration {

/// Closes a file descriptor, which is negative if opening failed.
class descriptor {
 public:
  explicit descriptor(int fd) : fd_(fd) {}
  ~descriptor() {
    if (fd_ >= 0) ::close(fd_);
  }
  descriptor(const descriptor&) = delete;
  descriptor& operator=(const descriptor&) = delete;

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

inline error file_error(std::string_view path, const std::string& what) {
  return config_error(protocol::escape_line(path) + ": " + what);
}

/// Describes the system call that has just failed.
inline error errno_error(std::string_view path, const char* action) {
  const std::string reason = std::generic_category().message(errno);
  return file_error(path, std::string{action} + ": " + reason);
}

}  // namespace troupe::configuration
