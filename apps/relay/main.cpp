// troupe-relay is what `troupe attach` becomes: it carries MCP between its standard streams and the
// daemon, and keeps its client's session alive when the daemon is replaced.

#include <malloc.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <exception>

#include "apps/relay/relay_daemon_connection.hpp"
#include "apps/relay/relay_session.hpp"
#include "services/daemon/socket/control_protocol.hpp"
#include "services/daemon/socket/heartbeat.hpp"

namespace troupe::relay {
namespace {

using daemon::control::heartbeat;

constexpr std::size_t read_bytes = std::size_t{64} << 10;
/// While there is no daemon, this many bytes of notifications are kept for the next one.
constexpr std::size_t backlog_bytes = std::size_t{1} << 20;
constexpr long roots_timeout_ms = 5'000;
constexpr int reason_timeout_ms = 2'000;
/// After this many daemons in a row have died within `brief_life_ms`, only a request starts
/// another.
constexpr int most_brief_lives = 5;
constexpr long brief_life_ms = 2'000;

long now_ms() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

/// The timeout for `poll` until the earlier of two times. A time of 0 means never.
int time_until(long one, long other) {
  const long due = one == 0 || (other != 0 && other < one) ? other : one;
  if (due == 0) return -1;
  const long left = due - now_ms();
  return static_cast<int>(left > 0 ? left : 0);
}

[[noreturn]] void die(std::string_view why, int status = 1) {
  std::fprintf(stderr, "error: %.*s\n", static_cast<int>(why.size()), why.data());
  _exit(status);
}

/// Reads once. False at the end of input.
bool read_into(byte_queue& bytes, int fd) {
  if (bytes.size() > max_line_bytes) die("a message is over the relay's limit of 1 GiB");
  static std::array<char, read_bytes> piece;
  const auto size = read(fd, piece.data(), piece.size());
  if (size > 0) bytes << std::string_view(piece.data(), size);
  return size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR));
}

/// The relay's `poll` loop. It moves bytes between the descriptors and the session, and attaches to
/// a new daemon when the last one is gone.
class relay_loop {
 public:
  explicit relay_loop(const attach_options& options) : daemon_(options) {}

  [[noreturn]] void run() {
    if (!attach()) die(daemon_.failure(), daemon_.failure_status());
    for (;;) {
      update_roots();
      update_daemon_connection();
      write_to_client();
      if (input_ended_ && session_.waiting_bytes() == 0 && session_.to_daemon.empty()) {
        if (!session_.has_calls()) _exit(0);
        shutdown(daemon_.messages(), SHUT_WR);
      }
      wait_and_read();
    }
  }

 private:
  bool attach() {
    if (!daemon_.open(session_.roots())) return false;
    attached_at_ = now_ms();
    heartbeat_ = heartbeat{daemon_.silence_limit()};
    draining_ = was_told_ = stopped_ = false;
    session_.on_connected();
    read_records();
    return true;
  }

  void detach() {
    daemon_.close();
    from_daemon_.clear();
    if (dropped_.empty() && session_.will_report_loss()) daemon_.begin_session();
    dropped_.empty() ? session_.on_lost() : session_.on_dropped(dropped_);
    dropped_.clear();
    brief_lives_ = !was_told_ && now_ms() - attached_at_ < brief_life_ms ? brief_lives_ + 1 : 0;
    if (brief_lives_ < most_brief_lives) return;
    session_.refuse_waiting("Troupe's daemon keeps ending; see daemon.log");
    stopped_ = true;
    brief_lives_ = 0;
  }

  void update_daemon_connection() {
    if (!session_.refusal().empty()) {
      session_.refuse_waiting(session_.refusal());
      stopped_ = true;
      detach();
    }
    write_to_daemon();
    if (daemon_.is_open() && draining_ && !session_.has_calls()) detach();
    while (!daemon_.is_open() && (session_.has_waiting_request() || (!stopped_ && !input_ended_))) {
      write_to_client();
      if (!attach()) {
        session_.refuse_waiting(daemon_.failure());
        stopped_ = true;
      } else if (draining_ && !session_.has_calls()) {
        detach();
      }
    }
    // What is left needs no answer, and is no reason to start a daemon.
    if (!daemon_.is_open() && (input_ended_ || session_.waiting_bytes() >= backlog_bytes))
      session_.refuse_waiting({});
    update_roots();
  }

  void update_roots() {
    const bool waits = session_.awaits_roots();
    if (waits && roots_due_ == 0) roots_due_ = now_ms() + roots_timeout_ms;
    if (waits && (input_ended_ || now_ms() >= roots_due_)) session_.give_up_on_roots();
    if (!session_.awaits_roots()) roots_due_ = 0;
    if (session_.take_roots_change()) daemon_.send("roots", session_.roots());
  }

  /// Returns whether the daemon's time is up.
  bool check_heartbeat() {
    if (!daemon_.is_open() ||
        !(session_.has_calls() || session_.has_waiting_request() || !session_.to_daemon.empty())) {
      heartbeat_.reset();
      return false;
    }
    const auto step = heartbeat_.check(now_ms());
    if (step == heartbeat::step::ping) daemon_.send("ping", "1");
    return step == heartbeat::step::give_up;
  }

  void give_up_on_daemon() {
    session_.on_lost(daemon_.silence());
    session_.refuse_waiting(daemon_.silence());
    stopped_ = true;
    detach();
  }

  void write_to_daemon() {
    const auto bytes = session_.to_daemon.view();
    if (bytes.empty()) return;
    const auto sent = write(daemon_.messages(), bytes.data(), bytes.size());
    if (sent >= 0 || (errno != EAGAIN && errno != EINTR))
      session_.to_daemon.drop(sent >= 0 ? sent : bytes.size());
  }

  /// Blocks, as a server would. The daemon lets go of a client that stops reading.
  void write_to_client() {
    for (auto& bytes = session_.to_client; !bytes.empty();) {
      const auto sent = write(STDOUT_FILENO, bytes.view().data(), bytes.size());
      if (sent >= 0) {
        bytes.drop(sent);
        continue;
      }
      if (errno != EAGAIN && errno != EINTR) _exit(errno == EPIPE ? 0 : 1);
      pollfd writable{STDOUT_FILENO, POLLOUT, 0};
      poll(&writable, 1, -1);
    }
  }

  void wait_and_read() {
    const bool overdue = check_heartbeat();
    const short traffic = session_.to_daemon.empty() ? POLLIN : POLLIN | POLLOUT;
    pollfd events[] = {{session_.has_room() && !input_ended_ ? STDIN_FILENO : -1, POLLIN, 0},
                       {STDOUT_FILENO, 0, 0},
                       {daemon_.control(), POLLIN, 0},
                       {daemon_.messages(), traffic, 0}};
    poll(events, 4, time_until(roots_due_, heartbeat_.due()));
    if (events[1].revents != 0) _exit(0);
    // The relay gives up only after this last poll, because it may itself have been stopped.
    if (events[2].revents != 0 || events[3].revents != 0)
      heartbeat_.reset();
    else if (overdue)
      give_up_on_daemon();
    if (events[2].revents != 0) read_control();
    if ((events[3].revents & ~POLLOUT) != 0) read_daemon();
    // Last, so that a request is not sent to a daemon that is known to be gone.
    if (events[0].revents != 0) read_client();
  }

  void read_control() {
    if (daemon_.receive()) return read_records();
    draining_ = true;
    session_.on_draining();
  }

  void read_records() {
    for (std::string_view record; !(record = daemon_.next_record()).empty();) {
      if (!daemon::control::field(record, "ready").empty()) session_.on_roots_taken();
      if (const auto why = daemon::control::field(record, "dropped"); !why.empty()) {
        dropped_ += why;
        was_told_ = true;
      }
      const auto drain = daemon::control::field(record, "drain");
      if (drain.empty()) continue;
      draining_ = was_told_ = true;
      stopped_ = drain == "stop";
      session_.on_draining();
    }
  }

  /// After hanging up, the daemon sends the reason on the control socket, and then closes that too.
  void read_last_records() {
    for (pollfd control{daemon_.control(), POLLIN, 0};
         daemon_.control() >= 0 && poll(&control, 1, reason_timeout_ms) == 1 && daemon_.receive();)
      read_records();
  }

  void read_daemon() {
    if (!read_into(from_daemon_, daemon_.messages())) {
      read_last_records();
      return detach();
    }
    for (std::string_view line; from_daemon_.first_line(line); from_daemon_.drop(line.size() + 1))
      session_.from_daemon(line);
  }

  void read_client() {
    input_ended_ = !read_into(from_client_, STDIN_FILENO);
    if (input_ended_ && !from_client_.empty()) from_client_ << "\n";
    for (std::string_view line; from_client_.first_line(line); from_client_.drop(line.size() + 1))
      session_.from_client(line);
  }

  relay_daemon_connection daemon_;
  relay_session session_;
  heartbeat heartbeat_;
  byte_queue from_client_;
  byte_queue from_daemon_;
  /// Why the daemon has hung up, if it was for a limit.
  std::string dropped_;
  bool input_ended_ = false;
  bool draining_ = false;
  /// Whether this daemon has announced its end.
  bool was_told_ = false;
  /// Whether it takes a request to start a daemon again.
  bool stopped_ = false;
  long attached_at_ = 0;
  int brief_lives_ = 0;
  /// 0 unless the client owes its roots.
  long roots_due_ = 0;
};

}  // namespace
}  // namespace troupe::relay

int main(int argc, char** argv) {
  if (argc < 4) {
    std::fputs("troupe-relay is started by `troupe attach`.\n", stderr);
    return 2;
  }
  std::signal(SIGPIPE, SIG_IGN);
  // A fixed threshold makes the memory of every large message go back to the system.
  mallopt(M_MMAP_THRESHOLD, 256 << 10);
  const char* home = std::getenv("TROUPE_HOME");
  const bool is_in_shared_dir = home == nullptr || *home == '\0';
  troupe::relay::attach_options options{argv[1],  argv[2], is_in_shared_dir, argv[3],
                                        argv + 4, nullptr, nullptr};
  const auto take_option = [&](std::string_view option, const char*& value) {
    if (*options.words != nullptr &&
        std::strncmp(*options.words, option.data(), option.size()) == 0)
      value = *options.words++ + option.size();
  };
  take_option("--import=", options.imports);
  take_option("--share=", options.share);
  try {
    troupe::relay::relay_loop{options}.run();
  } catch (const std::exception& failure) {
    troupe::relay::die(failure.what());
  }
}
