#pragma once

#include <fcntl.h>
#include <sys/ioctl.h>

#include <cstddef>

namespace troupe::transports {

/// How many bytes wait in the pipe of which `end` is either end. 0 if `end` is closed.
inline std::size_t bytes_in_pipe(int end) {
  int count = 0;
  return ioctl(end, FIONREAD, &count) == 0 ? static_cast<std::size_t>(count) : 0;
}

/// Widens a pipe while a long line comes through it, so that the reader and the writer need not
/// take turns. It narrows the pipe again afterwards, because the kernel counts the capacity of a
/// user's pipes against a quota.
class pipe_resizer {
 public:
  /// Call this after each read, with the size of the unfinished line.
  void follow(int pipe, std::size_t unfinished) {
    constexpr int wide = 1 << 20;
    if (usual_ == 0 && unfinished >= wide) {
      usual_ = fcntl(pipe, F_GETPIPE_SZ);
      fcntl(pipe, F_SETPIPE_SZ, wide);
    } else if (usual_ > 0 && unfinished == 0 && fcntl(pipe, F_SETPIPE_SZ, usual_) > 0) {
      usual_ = 0;
    }
  }

 private:
  /// The pipe's normal capacity while it is widened, and otherwise 0.
  int usual_ = 0;
};

}  // namespace troupe::transports
