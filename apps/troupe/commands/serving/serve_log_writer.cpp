#include "apps/troupe/commands/serving/serve_log_writer.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <ctime>
#include <system_error>
#include <utility>

#include "apps/troupe/terminal/console.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"
#include "services/daemon/service/log.hpp"

namespace troupe::cli {
namespace {

/// A count of thousandths with three decimals.
std::string thousandths(std::int64_t count) {
  auto text = std::to_string(count / 1000) += '.';
  for (const int place : {100, 10, 1}) text += static_cast<char>('0' + count / place % 10);
  return text;
}

std::string utc_now() {
  thread_local std::time_t last_second = -1;
  thread_local std::array<char, 32> up_to_seconds{};
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  if (std::exchange(last_second, now.tv_sec) != now.tv_sec) {
    tm parts{};
    std::strftime(up_to_seconds.data(), up_to_seconds.size(), "%FT%T",
                  gmtime_r(&now.tv_sec, &parts));
  }
  return up_to_seconds.data() + thousandths(now.tv_nsec / 1'000'000).substr(1) + 'Z';
}

/// Whether writing waits for somebody else, as it does not for a file or `/dev/null`.
bool has_reader(int descriptor) {
  struct stat kind {};
  return fstat(descriptor, &kind) != 0 || S_ISFIFO(kind.st_mode) || S_ISSOCK(kind.st_mode) ||
         isatty(descriptor) == 1;
}

/// Written by hand, since it runs for every call.
void append_audit_line(std::string& out, std::string_view time, const call_record& call) {
  using namespace std::string_view_literals;
  const auto add = [&](std::string_view key, std::string_view value) {
    protocol::append_json_string(out += key, value);
  };
  add(R"({"time":)"sv, time);
  add(R"(,"client":)"sv, call.client);
  add(R"(,"server":)"sv, call.server);
  add(R"(,"method":)"sv, call.method);
  if (!call.name.empty())
    add(call.method == "tools/call"sv ? R"(,"tool":)"sv : R"(,"prompt":)"sv, call.name);
  if (!call.call_id.empty()) add(R"(,"callId":)"sv, call.call_id);
  add(R"(,"outcome":)"sv, call.outcome);
  (out += R"(,"durationMs":)"sv) += thousandths(call.duration.count());
  if (!call.address.empty()) add(R"(,"address":)"sv, call.address);
  out += '}';
}

}  // namespace

std::string audit_line(const call_record& call) {
  std::string line;
  append_audit_line(line, utc_now(), call);
  return escape_json(line);
}

result<void> serve_log_writer::open_audit(const std::string& path) {
  transports::unique_fd file{
      open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0600)};
  if (!file)
    return error{errc::config, "cannot open " + protocol::escape_line(path) + ": " +
                                   std::generic_category().message(errno)};
  const std::lock_guard lock{mutex_};
  if (!audit_.send(audit_.unfinished)) ++audit_.lost;
  audit_ = {std::move(file), audit_.lost};
  return {};
}

void serve_log_writer::note(std::string_view text) {
  auto line = utc_now().append(" ").append(protocol::escape_line(text));
  const std::lock_guard lock{mutex_};
  errors_.write(std::move(line));
}

host_options serve_log_writer::for_host(std::optional<log_level> level) {
  if (!level) return {};
  host_options options{
      .logger = [this](const log_record& record) { note(daemon::log_text(record)); }};
  options.log_level = *level;
  return options;
}

/// Writes as many whole lines at once as a pipe keeps together.
void serve_log_writer::audit(std::span<const call_record> calls) {
  constexpr std::size_t longest_usual_line = 1024;
  const auto time = utc_now();
  std::string text;
  std::size_t lines = 0;
  for (const auto& call : calls) {
    if (lines++ > 0) text += '\n';
    append_audit_line(text, time, call);
    if (text.size() + longest_usual_line < PIPE_BUF && &call != &calls.back()) continue;
    write_audit(escape_json(text), std::exchange(lines, 0));
    text.clear();
  }
}

void serve_log_writer::audit(const request_record& request) {
  protocol::object_writer line;
  line.string("time", utc_now());
  if (request.skipped > 0) return write_audit(line.count("skippedRefusals", request.skipped).str());
  if (!request.client.empty()) line.string("client", request.client);
  line.string("request", protocol::trim(request.method + ' ' + request.path));
  line.integer("status", request.status);
  if (!request.reason.empty()) line.string("reason", request.reason);
  write_audit(escape_json(line.string("address", request.address).str()));
}

void serve_log_writer::write_audit(std::string line, std::size_t lines) {
  const std::lock_guard lock{mutex_};
  if (!(audit_.file ? audit_ : errors_).write(std::move(line), lines)) *lost_audit_lines += lines;
}

bool serve_log_writer::log_file::write(std::string line, std::size_t lines) {
  if (!send(unfinished)) {
    lost += lines;
    return false;
  }
  line += '\n';
  if (lost > 0) line.insert(0, R"({"lostLines":)" + std::to_string(lost) + "}\n");
  const auto whole = line.size();
  send(line);
  lost = line.size() == whole ? lost + lines : 0;
  if (lost == 0) unfinished = std::move(line);
  return lost == 0;
}

bool serve_log_writer::log_file::send(std::string& text) {
  constexpr int write_timeout_ms = 1000;
  const int out = file ? file.get() : STDERR_FILENO;
  if (!may_stall) may_stall = has_reader(out);
  while (!text.empty()) {
    pollfd room{out, POLLOUT, 0};
    const bool is_behind = lost > 0 || !unfinished.empty();
    if (*may_stall && poll(&room, 1, is_behind ? 0 : write_timeout_ms) != 1) return false;
    // A pipe that is ready takes this much without blocking.
    const auto written = ::write(out, text.data(), std::min<std::size_t>(text.size(), PIPE_BUF));
    if (written <= 0) return false;
    text.erase(0, written);
  }
  return true;
}

}  // namespace troupe::cli
