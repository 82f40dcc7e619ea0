#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include <troupe/result.hpp>

#include "transports/os/unique_fd.hpp"

namespace troupe::serving {

/// The process's stdin and stdout, taken for MCP alone: until `give_back`, other code and child
/// processes read nothing and write to stderr. Their flags stay as they are, because other
/// processes share them.
class stdio_takeover {
 public:
  static result<std::shared_ptr<stdio_takeover>> take();
  void give_back();

  /// Waits for input and gives its size: 0 at its end, and once `interrupt` was called.
  result<std::size_t> read(std::span<char> buffer);
  void interrupt();

  /// Waits until all is written, and gives 0 or else the `errno`. Needs SIGPIPE to be blocked.
  int write(std::string_view bytes);

  /// Rises while a write is under way.
  std::size_t bytes_written() const { return bytes_written_; }

 private:
  transports::unique_fd input_, output_, interrupted_;
  std::atomic<std::size_t> bytes_written_{0};
};

}  // namespace troupe::serving
