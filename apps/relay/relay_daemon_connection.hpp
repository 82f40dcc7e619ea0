#pragma once

#include "apps/relay/byte_queue.hpp"

namespace troupe::relay {

/// The arguments with which `troupe attach` has started the relay.
struct attach_options {
  const char* program;
  const char* socket_folder;
  /// Whether another user could have made that folder.
  bool is_in_shared_dir;
  const char* project;
  /// The server's name and then its command, each optional. Ends with a null pointer.
  char** words;
  /// The values of `--import` and `--share`; null if there was none.
  const char* imports;
  const char* share;
};

/// The two sockets to the daemon: see services/daemon/socket/control_protocol.hpp.
class relay_daemon_connection {
 public:
  explicit relay_daemon_connection(const attach_options& options) : options_(options) {
    begin_session();
  }

  /// Attaches, and starts a daemon if none runs. Blocks.
  bool open(std::string_view roots);
  void close();
  /// Takes a new session id, for a client that knows that its state is gone. The next daemon then
  /// does not report the loss again.
  void begin_session();
  bool is_open() const { return messages_ >= 0; }

  /// Why `open` failed, and the exit status for that.
  std::string_view failure() const { return failure_; }
  int failure_status() const { return status_; }

  /// The non-blocking socket for MCP messages.
  int messages() const { return messages_; }
  /// The control socket, or -1 once the daemon has closed it.
  int control() const { return control_; }

  /// How long this daemon may be silent, in ms, and what to tell the client after that.
  long silence_limit() const { return silence_limit_; }
  std::string_view silence() const { return silence_; }

  void send(std::string_view key, std::string_view value) const;

  /// Reads from `control` once. False at its end.
  bool receive();
  /// The oldest record that has arrived, until the next call; empty if there is none.
  std::string_view next_record();

 private:
  void start_daemon() const;
  bool say_hello(std::string_view roots);
  bool accept(std::string_view answer);
  bool refuse(std::string_view why);

  const attach_options& options_;
  int control_ = -1;
  int messages_ = -1;
  byte_queue records_;
  std::size_t record_in_use_ = 0;
  std::string failure_;
  int status_ = 0;
  long silence_limit_ = 0;
  std::string silence_;
  std::string session_;
};

}  // namespace troupe::relay
