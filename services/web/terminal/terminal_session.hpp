#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "protocol/web/terminal_history.hpp"
#include "services/web/page_request.hpp"
#include "transports/process/keeper_process.hpp"
#include "transports/threads/brief_poll.hpp"

namespace troupe::web {

/// One program on a PTY, under the keeper. It goes on without a page. While a page reads it, the
/// program runs no faster than the fastest such page. Lives on the reactor's thread.
class terminal_session : public std::enable_shared_from_this<terminal_session> {
 public:
  struct description {
    std::string id;
    std::string title;
    std::string project;
    person opened_by;
    /// An account's login, which is in no list and cannot be shared.
    bool is_login = false;
    bool is_shared = false;
    /// Sorts the tabs.
    milliseconds opened_at{0};
  };

  terminal_session(transports::reactor& io, description described, transports::terminal_size size);

  /// `on_end` is called when the program has ended by itself. Throws if it cannot be started.
  void start(const protocol::launch& program, std::function<void(bool succeeded)> on_end);
  /// Hangs up, and has the keeper stop all that the program has started.
  void close();

  /// Answers with the output after the position `after`, once there is some or anything else has
  /// changed. Without a position, it gives what rebuilds the screen.
  void read(const request_ptr& asked);
  result<void> write(std::string_view bytes);
  void resize(transports::terminal_size size);
  /// Fails the waiting reads, so that their rights are checked again.
  void interrupt_readers();

  /// How the program ended; empty while it runs.
  const std::string& end_cause() const { return end_cause_; }
  /// The name of the job in the foreground; empty while that is the program itself.
  std::string foreground_job() const;
  pid_t process() const { return program_; }

  description about;

 private:
  void await_output();
  void take_output();
  bool read_some();
  void poll_for_echo(std::uint64_t before, transports::brief_poll poll);
  bool is_ahead_of_pages() const;
  void flush_input();
  void answer(page_request& asked);
  void answer_readers_soon();
  void answer_readers();
  void ask_for_redraw();

  transports::reactor& io_;
  transports::terminal_size size_;
  transports::watched_fd master_;
  std::weak_ptr<transports::keeper_process> keeper_;
  pid_t program_ = 0;
  terminal_history history_;
  std::vector<request_ptr> readers_;
  /// The furthest position that a page has asked to go on from, and when one last asked.
  std::uint64_t acknowledged_ = 0;
  protocol::time_point last_read_;
  bool is_paused_ = false;
  protocol::time_point last_answer_;
  transports::timer batch_;
  transports::timer pause_;
  transports::timer redraw_;
  std::string input_;
  std::string end_cause_;
};

}  // namespace troupe::web
