#include "apps/troupe/session/daemon_client.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "apps/troupe/session/session.hpp"
#include "config/paths.hpp"
#include "services/daemon/runtime_access.hpp"
#include "services/daemon/service/daemon_process.hpp"
#include "services/daemon/service/handshake.hpp"

namespace troupe::cli {
namespace {

namespace control = daemon::control;

/// Nothing if the daemon hangs up, as it does when it begins to drain.
result<std::optional<daemon_answer>> read_answer(event_loop& loop, transports::unique_fd connection,
                                                 deadline end) {
  daemon_answer answer;
  std::string bytes;
  while (control::record_length(bytes) == 0) {
    if (loop.interrupted()) return error{errc::cancelled, "cancelled"};
    if (end && steady_clock::now() >= *end) return error{errc::timeout};
    if (!loop.wait(end, connection.get())) continue;
    std::array<char, 16384> buffer{};
    int passed = -1;
    const auto size = control::receive_with(connection.get(), buffer.data(), buffer.size(), passed);
    if (passed >= 0) answer.passed = transports::unique_fd{passed};
    if (size <= 0) return std::optional<daemon_answer>{};
    bytes.append(buffer.data(), size);
  }
  answer.fields = daemon::control_record{bytes};
  if (answer.fields.has("error")) return error{errc::unreachable, answer.fields["error"]};
  answer.connection = std::move(connection);
  return std::optional{std::move(answer)};
}

daemon::control_record bridge_request(std::string_view ask, const session& current) {
  const auto store = configuration::store_path(current.environment);
  return request_for(ask).add("build", daemon::build_id()).add("store", store ? *store : "");
}

std::string silence_in(const daemon::daemon_folder& folder) {
  return "the daemon does not answer; `kill -9 " + daemon::last_pid(folder) +
         "` ends it and its servers, and its clients start another";
}

}  // namespace

daemon::control_record request_for(std::string_view ask) {
  return daemon::record_header().add("ask", ask);
}

result<std::optional<daemon_answer>> ask_daemon(event_loop& loop, const string_map& environment,
                                                const daemon::control_record& request,
                                                bool is_slow) {
  const auto folder = daemon::daemon_folder_of(environment, geteuid());
  const int dialled = control::dial(folder.path.c_str(), folder.is_in_shared_dir);
  if (control::is_absent(dialled)) return std::optional<daemon_answer>{};
  if (dialled < 0)
    return error{errc::unreachable, "cannot reach the daemon in " + folder.path + ": " +
                                        control::dial_failure(dialled)};
  transports::unique_fd connection{dialled};
  control::send_all(connection.get(), request.bytes());
  const auto end = steady_clock::now() + std::chrono::seconds{control::reply_timeout_seconds};
  auto answer = read_answer(loop, std::move(connection), is_slow ? deadline{} : end);
  if (answer || answer.error().code != errc::timeout) return answer;
  return error{errc::timeout, silence_in(folder)};
}

result<void> daemon_client::join(session& current, bool is_shell) {
  const auto request = bridge_request("link", current).add("busy", is_shell ? "0" : "1");
  const auto folder = daemon::daemon_folder_of(current.environment, geteuid());
  auto answer = ask_daemon(current.loop, current.environment, request);
  // In the middle of a restart. Servers of its own would have none of the state that comes next.
  for (bool starting = true; answer && !*answer && starting;) {
    starting = daemon::instance_lock::is_starting(folder);
    if (starting) current.loop.wait(steady_clock::now() + milliseconds{10});
    if (current.loop.interrupted()) return error{errc::cancelled, "cancelled"};
    answer = ask_daemon(current.loop, current.environment, request);
  }
  if (!answer && answer.error().code != errc::unreachable) return answer.error();
  if (!answer) current.screen.warn("this command runs its own servers: " + answer.error().message);
  if (!answer || !*answer) {
    services::act_as_command(current.host());
    return {};
  }

  connection_ = std::move((*answer)->connection);
  id_ = (*answer)->fields["client"];
  heartbeat_ = control::heartbeat{std::strtol((*answer)->fields["patience"].c_str(), nullptr, 10)};
  auto [bridge, moved] = services::use_remote_supervisor(
      current.host(), std::move((*answer)->passed), std::strtoull(id_.c_str(), nullptr, 10));
  bridge_ = std::move(bridge);
  return current.await(moved, [] { return "joining the daemon"; });
}

result<chats> daemon_client::use_remote_chats(session& current) {
  auto answer = ask_daemon(current.loop, current.environment, bridge_request("chats", current));
  if (!answer) return answer.error();
  if (!*answer) return error{errc::unreachable, "the daemon is stopping"};
  auto [bridge, borrowed] = services::use_remote_chats(
      current.host(), std::move((*answer)->passed),
      {current.project_dir, {}, current.environment, current.sources.imports});
  // One handle, so that giving up on a frozen daemon cuts both links.
  bridge_ = std::make_shared<
      std::tuple<services::bridge_handle, services::bridge_handle, transports::unique_fd>>(
      std::move(bridge_), std::move(bridge), std::move((*answer)->connection));
  // A drain waits for the turns, not for those who watch them.
  say_busy(false);
  return std::move(borrowed);
}

transports::unique_fd daemon_client::leave() {
  bridge_.reset();
  return std::exchange(connection_, {});
}

result<void> daemon_client::begin_command(session& current) {
  say_busy(true);
  if (pollfd state{connection_.get(), POLLRDHUP, 0}; !is_joined() || poll(&state, 1, 0) <= 0)
    return {};
  leave();
  auto joined = join(current, true);
  say_busy(true);
  if (is_joined()) return joined;
  current.screen.note("The daemon has stopped, so this shell now runs its own servers.\n");
  return current.await(services::use_local_supervisor(current.host()), [] { return "starting"; });
}

deadline daemon_client::check_heartbeat(session& current) {
  if (!bridge_) return {};
  const auto now = std::chrono::duration_cast<milliseconds>(steady_clock::now().time_since_epoch());
  std::array<char, 256> pongs{};
  if (recv(connection_.get(), pongs.data(), pongs.size(), MSG_DONTWAIT) >= 0) heartbeat_.reset();
  const auto step = heartbeat_.check(now.count());
  if (step == control::heartbeat::step::ping)
    control::send_all(connection_.get(), daemon::control_record{}.add("ping", "1").bytes());
  if (step == control::heartbeat::step::give_up) {
    current.screen.warn(silence_in(daemon::daemon_folder_of(current.environment, geteuid())));
    bridge_.reset();
    // So that a shell's next command looks for a daemon again.
    shutdown(connection_.get(), SHUT_RDWR);
    heartbeat_.reset();
  }
  if (heartbeat_.due() == 0) return {};
  // A pong does not end the wait, and must not seem much newer than it is.
  return steady_clock::time_point{
      std::min(milliseconds{heartbeat_.due()}, now + milliseconds{1000})};
}

void daemon_client::say_busy(bool busy) const {
  if (is_joined())
    control::send_all(connection_.get(),
                      daemon::control_record{}.add("busy", busy ? "1" : "0").bytes());
}

result<daemon::control_record> daemon_client::ask(session& current,
                                                  const daemon::control_record& request,
                                                  bool is_slow) {
  const auto answer = ask_daemon(current.loop, current.environment, request, is_slow);
  if (!answer) return answer.error();
  if (!*answer) return error{errc::unreachable, "the daemon is stopping"};
  return (*answer)->fields;
}

result<void> daemon_client::reload_relays(session& current, const std::string& project) const {
  if (!is_joined()) return {};
  const auto done = ask(current, request_for("reload").add("project", project));
  return done ? result<void>{} : done.error();
}

}  // namespace troupe::cli
