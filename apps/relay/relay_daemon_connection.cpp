#include "apps/relay/relay_daemon_connection.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "services/daemon/socket/control_protocol.hpp"

namespace troupe::relay {
namespace {

namespace contract = daemon::control;

constexpr int unreachable_status = 4;

void add_field(std::string& record, std::string_view key, std::string_view value) {
  record.append(key).append("=").append(value) += '\0';
}

bool is_for_daemon(const char* variable) {
  static constexpr const char* starts[] = {
      "HOME=", "LANG=",   "PATH=", "TMPDIR=",  "TZ=",           "LC_",           "LD_",
      "SSL_",  "TROUPE_", "XDG_",  "OPENSSL_", "ASAN_OPTIONS=", "LSAN_OPTIONS=", "UBSAN_OPTIONS="};
  for (const char* start : starts)
    if (std::strncmp(variable, start, std::strlen(start)) == 0) return true;
  return false;
}

/// A relay that wraps a command has that server's secrets, which are not the daemon's to keep.
void drop_servers_variables() {
  char** kept = environ;
  for (char** variable = environ; *variable != nullptr; ++variable)
    if (is_for_daemon(*variable)) *kept++ = *variable;
  *kept = nullptr;
}

}  // namespace

bool relay_daemon_connection::open(std::string_view roots) {
  // A daemon that begins to drain hangs up on the clients that it has not yet answered.
  for (int tries = 0; tries < 3; ++tries) {
    close();
    int dialled = contract::dial(options_.socket_folder, options_.is_in_shared_dir);
    if (contract::is_absent(dialled)) {
      start_daemon();
      dialled = contract::dial(options_.socket_folder, options_.is_in_shared_dir);
    }
    if (contract::is_absent(dialled))
      return refuse("Troupe's daemon could not be started; `troupe daemon start` says why");
    if (dialled < 0)
      return refuse(std::string{"cannot reach Troupe's daemon in "} + options_.socket_folder +
                    ": " + std::string{contract::dial_failure(dialled)});
    control_ = dialled;
    errno = 0;
    for (bool alive = say_hello(roots); alive; alive = receive())
      if (const auto answer = next_record(); !answer.empty()) return accept(answer);
    if (errno == EAGAIN)
      return refuse("Troupe's daemon does not answer; `troupe daemon status` says more");
  }
  return refuse("Troupe's daemon ends as soon as it is reached; see daemon.log");
}

void relay_daemon_connection::begin_session() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  session_ = std::to_string(getpid()) + '-' + std::to_string(now.count());
}

/// Many relays may run `troupe daemon start` at once, and only one daemon results.
void relay_daemon_connection::start_daemon() const {
  const pid_t child = fork();
  if (child == 0) {
    const int null = ::open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    if (options_.words[0] != nullptr && options_.words[1] != nullptr) drop_servers_variables();
    execl(options_.program, options_.program, "daemon", "start", nullptr);
    _exit(127);
  }
  while (child > 0 && waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
}

bool relay_daemon_connection::say_hello(std::string_view roots) {
  std::string hello;
  add_field(hello, "troupe", contract::protocol_number);
  add_field(hello, "version", TROUPE_VERSION);
  add_field(hello, "ask", "attach");
  add_field(hello, "project", options_.project);
  if (options_.imports != nullptr) add_field(hello, "import", options_.imports);
  if (options_.share != nullptr) add_field(hello, "share", options_.share);
  add_field(hello, "session", session_);
  if (char directory[PATH_MAX]; getcwd(directory, sizeof directory) != nullptr)
    add_field(hello, "directory", directory);
  for (char** word = options_.words; *word != nullptr; ++word)
    add_field(hello, word == options_.words ? "server" : "word", *word);
  for (char** variable = environ; *variable != nullptr; ++variable)
    add_field(hello, "env", *variable);
  if (!roots.empty()) add_field(hello, "roots", roots);
  return contract::send_all(control_, hello + '\0');
}

bool relay_daemon_connection::accept(std::string_view answer) {
  if (is_open()) {
    // A NUL follows each value.
    const auto silence_limit = contract::field(answer, contract::heartbeat_field);
    silence_limit_ = silence_limit.empty() ? 0 : std::strtol(silence_limit.data(), nullptr, 10);
    silence_ = "Troupe's daemon does not answer; `kill -9 " +
               std::string{contract::field(answer, "pid")} +
               "` ends it and its servers, and the next request starts another";
    return fcntl(messages_, F_SETFL, O_NONBLOCK) == 0;
  }
  const auto why = contract::field(answer, "error");
  const auto status = contract::field(answer, "status");
  const int given = status.size() == 1 ? status.front() - '0' : unreachable_status;
  refuse(why.empty() ? "this daemon takes no relays; run `troupe daemon restart`" : why);
  status_ = given;
  return false;
}

bool relay_daemon_connection::refuse(std::string_view why) {
  failure_ = why;
  status_ = unreachable_status;
  close();
  return false;
}

void relay_daemon_connection::close() {
  if (control_ >= 0) ::close(control_);
  if (messages_ >= 0) ::close(messages_);
  control_ = messages_ = -1;
  records_.clear();
  record_in_use_ = 0;
}

void relay_daemon_connection::send(std::string_view key, std::string_view value) const {
  std::string record;
  add_field(record, key, value);
  contract::send_all(control_, record + '\0');
}

bool relay_daemon_connection::receive() {
  std::array<char, 1024> piece{};
  const auto size = contract::receive_with(control_, piece.data(), piece.size(), messages_);
  if (size > 0) records_ << std::string_view(piece.data(), size);
  if (size > 0 || (size < 0 && errno == EINTR)) return true;
  ::close(control_);
  control_ = -1;
  return false;
}

std::string_view relay_daemon_connection::next_record() {
  records_.drop(record_in_use_);
  record_in_use_ = contract::record_length(records_.view());
  return {records_.view().data(), record_in_use_};
}

}  // namespace troupe::relay
