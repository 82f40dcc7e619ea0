#include "services/daemon/client/cli_daemon_client.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "config/paths.hpp"
#include "protocol/text/text.hpp"
#include "services/daemon/runtime_access.hpp"
#include "services/daemon/service/daemon_process.hpp"
#include "services/daemon/service/handshake.hpp"

namespace troupe::daemon {
namespace {

using std::chrono::steady_clock;

control_record request_for(std::string_view subject) {
  return record_header().add("ask", subject);
}

}  // namespace

daemon_folder cli_daemon_client::folder() const {
  return daemon_folder_of(environment_, geteuid());
}

control_record cli_daemon_client::bridge_request(std::string_view subject) const {
  return request_for(subject)
      .add("build", build_id())
      .add("store", configuration::store_path(environment_).value_or(""));
}

std::string cli_daemon_client::silence_message() const {
  return "the daemon does not answer; `kill -9 " + last_pid(folder()) +
         "` ends it and its servers, and its clients start another";
}

/// Gives no value if the daemon hangs up, as it does when it begins to drain.
auto cli_daemon_client::read_response(unique_fd connection, wait_deadline end) const
    -> result<std::optional<response>> {
  response got;
  std::string bytes;
  for (std::size_t searched = 0;
       control::record_length(std::string_view{bytes}.substr(searched)) == 0;) {
    searched = std::max<std::size_t>(bytes.size(), 1) - 1;
    if (hooks_.interrupted()) return error{errc::cancelled, "cancelled"};
    if (end && steady_clock::now() >= *end) return error{errc::timeout, silence_message()};
    if (!hooks_.wait(end, connection.get())) continue;
    std::array<char, 16384> buffer{};
    int passed = -1;
    const auto size = control::receive_with(connection.get(), buffer.data(), buffer.size(), passed);
    if (passed >= 0) got.passed = unique_fd{passed};
    if (size <= 0) return std::optional<response>{};
    bytes.append(buffer.data(), size);
  }
  got.fields = control_record{bytes};
  if (got.fields.has("error"))
    return error{got.fields["status"] == "2" ? errc::usage : errc::unreachable,
                 got.fields["error"]};
  got.connection = std::move(connection);
  return std::optional{std::move(got)};
}

/// Gives no descriptor if no daemon runs.
result<unique_fd> cli_daemon_client::send_request(const control_record& request) const {
  const auto [path, is_in_shared_dir] = folder();
  const int dialled = control::dial(path.c_str(), is_in_shared_dir);
  if (control::is_absent(dialled)) return unique_fd{};
  if (dialled < 0)
    return error{errc::unreachable,
                 "cannot reach the daemon in " + path + ": " + control::dial_failure(dialled)};
  unique_fd connection{dialled};
  control::send_all(connection.get(), request.bytes());
  return connection;
}

auto cli_daemon_client::try_ask(const control_record& request, bool is_slow) const
    -> result<std::optional<response>> {
  auto connection = send_request(request);
  if (!connection) return connection.error();
  if (!*connection) return std::optional<response>{};
  const auto end = steady_clock::now() + std::chrono::seconds{control::reply_timeout_seconds};
  return read_response(std::move(*connection), is_slow ? wait_deadline{} : end);
}

auto cli_daemon_client::ask(const control_record& request, bool is_slow) const -> result<response> {
  auto got = try_ask(request, is_slow);
  if (!got) return got.error();
  if (!*got) return error{errc::unreachable, "the daemon is stopping"};
  return std::move(**got);
}

result<json_text> cli_daemon_client::status() const {
  const auto got = try_ask(request_for("status"));
  if (!got) return got.error();
  return *got ? json_text::parse((*got)->fields["json"]) : json_text{};
}

result<bool> cli_daemon_client::request_stop(bool for_restart) const {
  auto request = request_for("stop");
  const auto got = try_ask(for_restart ? request.add("restart", "1") : request);
  if (!got) return got.error();
  return got->has_value();
}

result<std::vector<running_copy>> cli_daemon_client::list_copies(const std::string& project) const {
  if (!is_joined()) return std::vector<running_copy>{};
  const auto parsed =
      ask_for_json(request_for("status").add("client", id_).add("project", project));
  if (!parsed) return parsed.error();
  return copies_in(*parsed);
}

result<std::string> cli_daemon_client::log_of(const running_copy& copy) const {
  const auto got = ask(request_for("log").add("copy", std::to_string(copy.id)));
  if (!got) return got.error();
  return got->fields["text"];
}

result<void> cli_daemon_client::reconnect(const running_copy& copy) const {
  const auto got = ask(request_for("reconnect").add("copy", std::to_string(copy.id)), true);
  return got ? result<void>{} : got.error();
}

result<void> cli_daemon_client::stop(const running_copy& copy) const {
  const auto got = ask(request_for("stop_copy").add("copy", std::to_string(copy.id)));
  return got ? result<void>{} : got.error();
}

result<json_text> cli_daemon_client::ask_for_json(const control_record& request) const {
  const auto got = ask(request);
  return got ? json_text::parse(got->fields["json"]) : got.error();
}

result<json_text> cli_daemon_client::tools_of(const running_copy& copy) const {
  return ask_for_json(request_for("tools").add("copy", std::to_string(copy.id)));
}

result<json_text> cli_daemon_client::ask_to_call(const control_record& request,
                                                 wait_deadline end) const {
  auto connection = send_request(request);
  if (!connection) return connection.error();
  if (!*connection) return error{errc::unreachable, "the daemon is stopping"};
  const auto got = read_response(std::move(*connection), end);
  if (!got && got.error().code == errc::timeout)
    return error{errc::timeout, "timed out (--timeout)", delivery::may_have_run};
  if (!got && got.error().code == errc::cancelled)
    return error{errc::cancelled, "cancelled", delivery::may_have_run};
  if (!got) return got.error();
  if (!*got) return error{errc::connection_lost, "the daemon has stopped", delivery::may_have_run};
  const auto& fields = (*got)->fields;
  if (!fields.has("failure")) return json_text::parse(fields["json"]);
  return error{errc_named(fields["code"]), fields["failure"],
               fields["ran"] == "1" ? delivery::may_have_run : delivery::not_sent};
}

result<json_text> cli_daemon_client::call(const running_copy& copy, const std::string& tool,
                                          const json_text& arguments, wait_deadline end) const {
  if (arguments.text().size() > control::largest_call_bytes)
    return error{errc::limit, "the arguments are over the limit of " +
                                  protocol::describe_bytes(control::largest_call_bytes) +
                                  " for a call to a copy"};
  return ask_to_call(request_for("call")
                         .add("copy", std::to_string(copy.id))
                         .add("tool", tool)
                         .add("arguments", arguments.text()),
                     end);
}

result<json_text> cli_daemon_client::repeat_call(std::uint64_t id) const {
  return ask_to_call(request_for("call").add("id", std::to_string(id)), {});
}

result<json_text> cli_daemon_client::describe_call(std::uint64_t id) const {
  return ask_for_json(request_for("calls").add("id", std::to_string(id)));
}

auto cli_daemon_client::ask_for_calls(const control_record& request) const -> result<call_page> {
  const auto got = ask(request);
  auto calls = got ? json_text::parse(got->fields["json"]) : got.error();
  if (!calls) return calls.error();
  return call_page{std::move(*calls), got->fields["last"]};
}

auto cli_daemon_client::recent_calls(const std::string& server, std::size_t count) const
    -> result<call_page> {
  return ask_for_calls(
      request_for("calls").add("server", server).add("count", std::to_string(count)));
}

auto cli_daemon_client::calls_since(const std::string& server, const call_page& earlier) const
    -> result<call_page> {
  return ask_for_calls(request_for("calls").add("server", server).add("after", earlier.cursor));
}

result<std::string> cli_daemon_client::open_workspace(const web::open_request& asked) const {
  auto request = bridge_request("web")
                     .add("project", asked.project)
                     .add("demo_home", asked.demo_home)
                     .add("listen", asked.listen.address)
                     .add("certificate", asked.listen.certificate_file)
                     .add("key", asked.listen.key_file)
                     .add("public_url", asked.listen.public_url);
  if (asked.listen.is_plain_http) request.add("plain_http", "1");
  for (const auto& [name, value] : asked.environment)
    request.add("env", std::string{name}.append("=").append(value));
  const auto got = ask(request);
  if (!got) return got.error();
  return got->fields["url"];
}

result<bool> cli_daemon_client::stop_workspace() const {
  const auto got = ask(bridge_request("web").add("stop", "1"));
  if (!got) return got.error();
  return got->fields["served"] == "1";
}

result<void> cli_daemon_client::reload_relays(const std::string& project) const {
  if (!is_joined()) return {};
  const auto got = ask(request_for("reload").add("project", project));
  return got ? result<void>{} : got.error();
}

result<std::optional<pending<void>>> cli_daemon_client::join(const host& borrower, bool is_busy) {
  const auto request = bridge_request("link").add("busy", is_busy ? "1" : "0");
  auto got = try_ask(request);
  // During a restart, wait for the next daemon. Servers of the command's own would have none of the
  // state that later commands find there.
  for (bool starting = true; got && !*got && starting;) {
    starting = instance_lock::is_starting(folder());
    if (starting) hooks_.wait(steady_clock::now() + milliseconds{10}, -1);
    if (hooks_.interrupted()) return error{errc::cancelled, "cancelled"};
    got = try_ask(request);
  }
  if (!got && got.error().code != errc::unreachable) return got.error();
  if (!got) hooks_.warn("this command runs its own servers: " + got.error().message);
  if (!got || !*got) {
    services::act_as_command(borrower);
    return std::optional<pending<void>>{};
  }

  auto& [fields, connection, passed] = **got;
  connection_ = std::move(connection);
  id_ = fields["client"];
  heartbeat_ =
      control::heartbeat{std::strtol(fields[control::heartbeat_field].c_str(), nullptr, 10)};
  auto [bridge, switched] = services::use_remote_supervisor(
      borrower, std::move(passed), std::strtoull(id_.c_str(), nullptr, 10));
  bridge_ = std::move(bridge);
  return std::optional{std::move(switched)};
}

bool cli_daemon_client::has_lost_daemon() const {
  pollfd state{connection_.get(), POLLRDHUP, 0};
  return is_joined() && poll(&state, 1, 0) > 0;
}

unique_fd cli_daemon_client::leave() {
  bridge_.reset();
  return std::exchange(connection_, {});
}

result<chats> cli_daemon_client::use_remote_chats(const host& borrower, const load_options& from) {
  auto got = ask(bridge_request("chats"));
  if (!got) return got.error();
  auto [bridge, borrowed] = services::use_remote_chats(borrower, std::move(got->passed), from);
  // One handle holds both bridges, so that giving up on a frozen daemon closes both.
  bridge_ =
      std::make_shared<std::tuple<services::bridge_handle, services::bridge_handle, unique_fd>>(
          std::move(bridge_), std::move(bridge), std::move(got->connection));
  // A drain waits for the turns, not for the commands that watch them.
  set_busy(false);
  return std::move(borrowed);
}

void cli_daemon_client::set_busy(bool busy) const {
  if (is_joined())
    control::send_all(connection_.get(), control_record{}.add("busy", busy ? "1" : "0").bytes());
}

wait_deadline cli_daemon_client::check_heartbeat() {
  if (!bridge_) return {};
  const auto now = std::chrono::duration_cast<milliseconds>(steady_clock::now().time_since_epoch());
  std::array<char, 256> pongs{};
  if (recv(connection_.get(), pongs.data(), pongs.size(), MSG_DONTWAIT) >= 0) heartbeat_.reset();
  const auto step = heartbeat_.check(now.count());
  if (step == control::heartbeat::step::ping)
    control::send_all(connection_.get(), control_record{}.add("ping", "1").bytes());
  if (step == control::heartbeat::step::give_up) {
    hooks_.warn(silence_message());
    bridge_.reset();
    // This makes `has_lost_daemon` true, so that a shell's next command looks for a daemon again.
    shutdown(connection_.get(), SHUT_RDWR);
    heartbeat_.reset();
  }
  if (heartbeat_.due() == 0) return {};
  // A pong does not wake the caller. Look once a second, so that none counts as much newer than it
  // is.
  return steady_clock::time_point{
      std::min(milliseconds{heartbeat_.due()}, now + milliseconds{1000})};
}

}  // namespace troupe::daemon
