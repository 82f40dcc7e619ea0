#pragma once

#include <openssl/types.h>
#include <sys/types.h>

#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace troupe::bench {

/// Trusts only the certificates in that file, and only for 127.0.0.1. Throws if it cannot be read.
std::shared_ptr<SSL_CTX> tls_context(const std::string& ca_file);

/// Bytes to and from a server: a child's pipes, or one connection.
class channel {
 public:
  /// Both give null on failure. `tls` is null for plain TCP, and `timeout` limits its handshake.
  static std::unique_ptr<channel> to_child(const std::vector<std::string>& command);
  static std::unique_ptr<channel> to_loopback(long port, SSL_CTX* tls, double timeout);

  /// A child gets end of input, SIGTERM after 1 s and SIGKILL after 2 s.
  ~channel();
  channel(const channel&) = delete;
  channel& operator=(const channel&) = delete;

  int input() const { return input_; }
  int output() const { return output_; }
  pid_t child() const { return child_; }

  void queue(std::initializer_list<std::string_view> parts) {
    for (const auto part : parts) unsent_.append(part);
  }
  bool has_unsent() const { return !unsent_.empty(); }

  /// Writes what fits without waiting.
  void flush();

  /// Reads once; nothing at the end of the stream. Valid until the next read from any channel.
  std::optional<std::string_view> read() const;

 private:
  channel(int input, int output);

  /// These two behave as the system calls do.
  ssize_t write_some(std::string_view data) const;
  ssize_t read_some(char* into, size_t size) const;

  int input_;
  int output_;
  pid_t child_ = 0;
  SSL* tls_ = nullptr;
  std::string unsent_;
  size_t sent_ = 0;
};

}  // namespace troupe::bench
