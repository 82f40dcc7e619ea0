#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace troupe::bench {

/// Bytes to and from a server: a child's pipes, or one connection.
class channel {
 public:
  /// Both give null on failure.
  static std::unique_ptr<channel> to_child(const std::vector<std::string>& command);
  static std::unique_ptr<channel> to_loopback(long port);

  /// A child gets end of input, SIGTERM after 1 s and SIGKILL after 2 s.
  ~channel();
  channel(const channel&) = delete;
  channel& operator=(const channel&) = delete;

  int input() const { return input_; }
  int output() const { return output_; }
  pid_t child() const { return child_; }

  void queue(std::string_view data) { unsent_.append(data); }
  bool has_unsent() const { return !unsent_.empty(); }

  /// Writes what fits without waiting.
  void flush();

  /// Reads once; nothing at the end of the stream. Valid until the next read from any channel.
  std::optional<std::string_view> read() const;

 private:
  channel(int input, int output);

  int input_;
  int output_;
  pid_t child_ = 0;
  std::string unsent_;
  size_t sent_ = 0;
};

}  // namespace troupe::bench
