#pragma once

#include "apps/relay/buffer.hpp"

namespace troupe::relay {

/// What `troupe attach` has passed on.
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
class daemon_connection {
 public:
  explicit daemon_connection(const attach_options& options) : options_(options) { begin_session(); }

  /// Attaches, and starts a daemon if none runs. Blocks.
  bool open(text roots);
  void close();
  /// The client knows that its state is gone, so the next daemon need not tell it.
  void begin_session();
  bool is_open() const { return messages_ >= 0; }

  /// Why `open` failed, and the exit status for that.
  text failure() const { return failure_.view(); }
  int failure_status() const { return status_; }

  /// Does not block.
  int messages() const { return messages_; }
  /// -1 once the daemon has closed it.
  int control() const { return control_; }

  /// How long this daemon may be silent, in ms, and what to tell the client after that.
  long silence_limit() const { return silence_limit_; }
  text silence() const { return silence_.view(); }

  void send(text key, text value) const;

  /// Reads from `control` once. False at its end.
  bool receive();
  /// The oldest record that has arrived, until the next call; empty if there is none.
  text next_record();

 private:
  void start_daemon() const;
  bool say_hello(text roots);
  bool accept(text answer);
  bool refuse(text why, text detail = {});

  const attach_options& options_;
  int control_ = -1;
  int messages_ = -1;
  buffer records_;
  std::size_t record_in_use_ = 0;
  buffer failure_;
  int status_ = 0;
  long silence_limit_ = 0;
  buffer silence_;
  buffer session_;
};

}  // namespace troupe::relay
