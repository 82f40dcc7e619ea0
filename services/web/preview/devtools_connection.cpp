#include "services/web/preview/devtools_connection.hpp"

#include <unistd.h>

#include "protocol/json/array.hpp"
#include "protocol/text/text.hpp"
#include "transports/process/find_keeper.hpp"

namespace troupe::web {
namespace {

constexpr std::size_t most_message_bytes = std::size_t{64} << 20;
constexpr std::size_t most_open_calls = 1024;
constexpr std::size_t most_error_bytes = 2000;

}  // namespace

void devtools_connection::start(const std::string& chromium, const std::string& profile,
                                const string_map& environment) {
  // Chromium wants the pipes as descriptors 3 and 4.
  protocol::launch program{
      .command = "/bin/sh",
      .args = {"-c", R"(exec "$0" "$@" 3<&0 4>&1 </dev/null >&2)", chromium, "--headless",
               "--remote-debugging-pipe", "--user-data-dir=" + profile, "--no-startup-window",
               "--no-first-run", "--no-default-browser-check", "--disable-background-networking",
               "--disable-component-update", "--disable-sync", "--disable-extensions",
               "--password-store=basic", "--mute-audio", "--disable-background-timer-throttling",
               "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding"},
      .cwd = "/",
      .environment = environment};
  // Chromium refuses to run as root with its sandbox.
  if (geteuid() == 0) program.args.emplace_back("--no-sandbox");
  is_running_ = true;
  is_gone_ = false;
  unfinished_.clear();
  last_errors_.clear();
  const auto on_errors = [this](std::string_view bytes) {
    last_errors_.append(bytes);
    last_errors_.erase(0, last_errors_.size() - std::min(last_errors_.size(), most_error_bytes));
  };
  const auto on_exit = [this](const transports::connection_end& how) {
    const auto cause = "Chromium " + how.cause + '\n' + protocol::escape_text(last_errors_);
    is_running_ = false;
    fail_calls({}, {errc::connection_lost, cause, delivery::may_have_run});
    notify_.on_exit(cause);
  };
  const auto on_gone = [this] {
    is_gone_ = true;
    notify_.on_gone();
  };
  const auto child = std::make_shared<transports::piped_child>(transports::piped_child::handlers{
      [this](std::string_view bytes) { on_output(bytes); }, on_errors, on_exit, on_gone});
  child_ = child;
  child->start(io_, transports::find_keeper(), {program, std::chrono::seconds{1}});
}

void devtools_connection::stop() {
  is_running_ = false;
  if (const auto child = child_.lock()) child->stop();
  fail_calls({}, {errc::connection_lost, "the preview was closed", delivery::may_have_run});
}

void devtools_connection::call(const std::string& session, std::string_view method,
                               const std::string& params, reply_handler done) {
  const auto child = child_.lock();
  if (!child || !is_running_ || child->unwritten_bytes() > most_message_bytes ||
      (done && calls_.size() >= most_open_calls)) {
    if (done) done(error{errc::unreachable, "the preview's browser does not answer"});
    return;
  }
  protocol::object_writer message;
  message.count("id", ++last_id_).string("method", method).raw("params", params);
  if (!session.empty()) message.string("sessionId", session);
  if (done) calls_[last_id_] = {session, std::move(done)};
  child->write(message.str() + '\0');
}

void devtools_connection::evaluate(const std::string& session, const std::string& expression,
                                   reply_handler done) {
  const auto params = protocol::object_writer{}
                          .string("expression", expression)
                          .boolean("awaitPromise", true)
                          .boolean("returnByValue", true)
                          .str();
  call(session, "Runtime.evaluate", params,
       [done = std::move(done)](const result<json_text>& answer) {
         if (!answer) return done(answer);
         const protocol::json_view fields{*answer};
         if (const auto thrown = fields["exceptionDetails"]; !thrown.empty())
           return done(error{errc::usage, thrown["exception"]["description"].string().value_or(
                                              std::string{thrown["exception"]["value"].text()})});
         const auto value = fields["result"]["value"];
         done(value.empty() ? protocol::unchecked_json("null") : protocol::slice(*answer, value));
       });
}

void devtools_connection::fail_calls(const std::string& session, const error& cause) {
  std::vector<reply_handler> failed;
  std::erase_if(calls_, [&](const auto& each) {
    const bool fits = session.empty() || each.second.session == session;
    if (fits) failed.push_back(each.second.done);
    return fits;
  });
  for (const auto& done : failed) done(cause);
}

void devtools_connection::on_output(std::string_view bytes) {
  for (auto end = bytes.find('\0'); end != std::string_view::npos && is_running_;
       end = bytes.find('\0')) {
    const auto message = std::move(unfinished_.append(bytes.substr(0, end)));
    unfinished_.clear();
    bytes.remove_prefix(end + 1);
    on_message(protocol::json_view{std::string_view{message}});
  }
  if (unfinished_.append(bytes).size() <= most_message_bytes) return;
  stop();
  notify_.on_exit("Chromium sent a message of more than " +
                  protocol::describe_bytes(most_message_bytes));
}

void devtools_connection::on_message(protocol::json_view message) {
  const auto id = message["id"].integer();
  if (!id)
    return notify_.on_event(message["method"].string().value_or(""),
                            message["sessionId"].string().value_or(""), message["params"]);
  const auto open = calls_.extract(static_cast<std::uint64_t>(*id));
  if (!open) return;
  if (const auto refusal = message["error"]["message"].string())
    open.mapped().done(error{errc::server_error, *refusal});
  else
    open.mapped().done(json_text::parse(std::string{message["result"].text()}));
}

std::string javascript_call(std::string_view function, const std::vector<std::string>& arguments) {
  return '(' + std::string{function} + ")(..." + protocol::array_of(arguments, std::identity{}) +
         ')';
}

}  // namespace troupe::web
