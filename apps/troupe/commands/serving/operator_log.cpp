#include "apps/troupe/commands/serving/operator_log.hpp"

#include <fcntl.h>
#include <poll.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <ctime>
#include <system_error>

#include "apps/troupe/terminal/console.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

/// A count of thousandths with three decimals.
std::string thousandths(std::int64_t count) {
  return std::to_string(count / 1000) + '.' + std::to_string(1000 + count % 1000).substr(1);
}

std::string utc_now() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  tm parts{};
  gmtime_r(&now.tv_sec, &parts);
  std::array<char, 32> text{};
  const auto size = std::strftime(text.data(), text.size(), "%FT%T", &parts);
  return std::string{text.data(), size} + thousandths(now.tv_nsec / 1'000'000).substr(1) + 'Z';
}

}  // namespace

std::string audit_line(const call_record& call) {
  protocol::object_writer line;
  line.string("time", utc_now()).string("client", call.client).string("server", call.server);
  line.string("method", call.method);
  if (!call.name.empty()) line.string(call.method == "tools/call" ? "tool" : "prompt", call.name);
  line.string("outcome", call.outcome).raw("durationMs", thousandths(call.duration.count()));
  return escape_json(line.str());
}

void refuse_unattributed_questions(host_options& options) {
  options.on_elicit = options.on_sample = [](const question&, const responder<json_text>& respond) {
    respond(error{errc::denied, "the gateway cannot tell which client this request is for"});
  };
}

result<void> operator_log::open_audit(const std::string& path) {
  transports::unique_fd file{
      open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0600)};
  if (!file)
    return error{errc::config, "cannot open " + protocol::escape_line(path) + ": " +
                                   std::generic_category().message(errno)};
  const std::lock_guard lock{mutex_};
  audit_.file = std::move(file);
  return {};
}

void operator_log::note(std::string_view text) {
  auto line = utc_now().append(" ").append(text);
  const std::lock_guard lock{mutex_};
  errors_.write(std::move(line));
}

void operator_log::audit(const call_record& call) {
  auto line = audit_line(call);
  const std::lock_guard lock{mutex_};
  (audit_.file ? audit_ : errors_).write(std::move(line));
}

void operator_log::channel::write(std::string line) {
  constexpr int patience_ms = 1000;
  line += '\n';
  if (lost > 0) line.insert(0, R"({"lostLines":)" + std::to_string(lost) + "}\n");
  // A pipe that is ready takes this much without blocking.
  for (std::string_view rest = line; !rest.empty();) {
    pollfd out{file ? file.get() : STDERR_FILENO, POLLOUT, 0};
    const auto written =
        poll(&out, 1, lost > 0 ? 0 : patience_ms) == 1
            ? ::write(out.fd, rest.data(), std::min<std::size_t>(rest.size(), PIPE_BUF))
            : -1;
    if (written <= 0) {
      ++lost;
      return;
    }
    rest.remove_prefix(written);
  }
  lost = 0;
}

}  // namespace troupe::cli
