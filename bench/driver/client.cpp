#include "bench/driver/client.hpp"

#include <sys/epoll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <system_error>

#include "bench/common/clocks.hpp"
#include "bench/common/scan.hpp"

namespace troupe::bench {

namespace {

constexpr std::string_view modern_version = "2026-07-28";
constexpr std::string_view modern_meta =
    R"("_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",)"
    R"("io.modelcontextprotocol/clientCapabilities":{},)"
    R"("io.modelcontextprotocol/clientInfo":{"name":"bench-driver","version":"1"}})";

void queue_header(channel& to, std::string_view start, std::string_view value) {
  if (!value.empty()) to.queue({start, value, "\r\n"});
}

void watch(int poller, int operation, int fd, uint32_t events, void* owner) {
  epoll_event event{.events = events, .data = {.ptr = owner}};
  if (epoll_ctl(poller, operation, fd, &event) != 0) {
    throw std::system_error(errno, std::generic_category(), "epoll_ctl");
  }
}

}  // namespace

client::client(endpoint server, double timeout)
    : server_(std::move(server)), timeout_(timeout), poller_(epoll_create1(EPOLL_CLOEXEC)) {}

client::~client() {
  close(poller_);
}

bool client::open() {
  while (!links_.empty()) drop(links_.front());
  session_.clear();
  version_ = server_.modern ? modern_version : "";
  post_path_ = server_.kind == transport::sse ? "" : server_.path;
  if (server_.kind == transport::stdio) {
    return add_link(channel::to_child(server_.command)) != nullptr;
  }
  if (server_.kind == transport::http) return true;
  link* connection = take_connection();
  if (connection == nullptr) return false;
  queue_http_head(*connection->bytes, "GET ", server_.path);
  connection->bytes->queue({"\r\n"});
  const double deadline = now() + timeout_;
  while (post_path_.empty() && open_exchanges() > 0 && now() < deadline) pump();
  return !post_path_.empty();
}

void client::request(std::string_view method, std::string_view members, std::string_view name) {
  const long id = ++last_id_;
  const auto meta = server_.modern ? modern_meta : "";
  sent_at_.emplace_hint(sent_at_.end(), id, now());
  send(id, method, name,
       {R"({"jsonrpc":"2.0","id":)", std::to_string(id), R"(,"method":")", method,
        R"(","params":{)", members, members.empty() || meta.empty() ? "" : ",", meta, "}}"});
}

void client::notify(const std::string& method) {
  send(0, method, {}, {R"({"jsonrpc":"2.0","method":")", method, "\"}"});
  // Waits for the 202, so that nothing overtakes the notification.
  const long event_streams = server_.kind == transport::sse ? 1 : 0;
  const double deadline = now() + timeout_;
  while (open_exchanges() > event_streams && now() < deadline) pump();
}

void client::pump() {
  flush();
  epoll_event events[256];
  const int ready =
      epoll_wait(poller_, events, std::size(events), static_cast<int>(timeout_ * 1000));
  if (ready == 0) return fail_all("timed out");
  for (int i = 0; i < ready; ++i) {
    auto* from = static_cast<link*>(events[i].data.ptr);
    // Room to write only ends the wait.
    if (from == nullptr || events[i].events == EPOLLOUT) continue;
    if (!(server_.kind == transport::stdio ? receive_lines(*from) : receive_http(*from)))
      drop(*from);
  }
  if (!sent_at_.empty() && now() - sent_at_.begin()->second > timeout_) fail_all("timed out");
}

void client::flush() {
  std::erase_if(writing_, [&](link* each) {
    channel& bytes = *each->bytes;
    bytes.flush();
    const bool full = bytes.has_unsent();
    if (std::exchange(each->awaits_room, full) == full) return !full;
    if (bytes.output() == bytes.input()) {
      watch(poller_, EPOLL_CTL_MOD, bytes.output(), full ? EPOLLIN | EPOLLOUT : EPOLLIN, each);
    } else {
      watch(poller_, full ? EPOLL_CTL_ADD : EPOLL_CTL_DEL, bytes.output(), EPOLLOUT, nullptr);
    }
    return !full;
  });
}

client::link* client::add_link(std::unique_ptr<channel> bytes) {
  if (!bytes) return nullptr;
  links_.push_back({.bytes = std::move(bytes)});
  watch(poller_, EPOLL_CTL_ADD, links_.back().bytes->input(), EPOLLIN, &links_.back());
  return &links_.back();
}

void client::drop(link& ended) {
  std::erase(idle_, &ended);
  std::erase(writing_, &ended);
  links_.erase(std::ranges::find_if(links_, [&](const link& each) { return &each == &ended; }));
}

client::link* client::take_connection() {
  link* taken = nullptr;
  if (idle_.empty()) {
    taken = add_link(channel::to_loopback(server_.port, server_.tls.get(), timeout_));
  } else {
    taken = idle_.back();
    idle_.pop_back();
  }
  if (taken != nullptr) writing_.push_back(taken);
  return taken;
}

long client::open_exchanges() const {
  return server_.kind == transport::stdio ? 0 : std::ssize(links_) - std::ssize(idle_);
}

void client::queue_http_head(channel& to, std::string_view verb, std::string_view path) const {
  to.queue({verb, path, " HTTP/1.1\r\nHost: 127.0.0.1:", std::to_string(server_.port),
            "\r\nAccept: application/json, text/event-stream\r\n"});
  queue_header(to, "Authorization: Bearer ", server_.token);
  queue_header(to, "Mcp-Session-Id: ", session_);
  queue_header(to, "MCP-Protocol-Version: ", version_);
}

void client::send(long id, std::string_view method, std::string_view name,
                  std::initializer_list<std::string_view> parts) {
  if (server_.kind == transport::stdio) {
    if (links_.empty()) return finish(id, "not connected");
    writing_.assign(1, &links_.front());
    links_.front().bytes->queue(parts);
    links_.front().bytes->queue({"\n"});
    return;
  }
  link* connection = take_connection();
  if (connection == nullptr) return finish(id, "not connected");
  connection->id = id;
  channel& bytes = *connection->bytes;
  queue_http_head(bytes, "POST ", post_path_);
  if (server_.modern) {
    queue_header(bytes, "Mcp-Method: ", method);
    queue_header(bytes, "Mcp-Name: ", name);
  }
  size_t size = 0;
  for (const auto part : parts) size += part.size();
  bytes.queue(
      {"Content-Type: application/json\r\nContent-Length: ", std::to_string(size), "\r\n\r\n"});
  bytes.queue(parts);
}

bool client::receive_lines(link& from) {
  const auto data = from.bytes->read();
  if (data) {
    from.lines.feed(*data, [&](std::string_view line) { on_message(from, line); });
  } else {
    fail_all("the server closed its output");
  }
  return data.has_value();
}

bool client::receive_http(link& from) {
  const auto data = from.bytes->read();
  auto deliver = [&](std::string_view message) { on_message(from, message); };
  http_response& response = from.response;
  if (data) response.feed(*data, deliver);
  if (session_.empty()) session_ = response.session();
  if (data && !response.done()) return true;

  response.finish(deliver);
  const bool comes_on_stream = server_.kind == transport::sse && response.status() == 202;
  if (!comes_on_stream && sent_at_.contains(from.id)) {
    finish(from.id, "no reply, HTTP " + std::to_string(response.status()));
  }
  const bool reusable = data && !response.closes_connection() && !from.bytes->has_unsent();
  from.id = 0;
  response.reset();
  if (reusable) idle_.push_back(&from);
  return reusable;
}

void client::on_message(const link& from, std::string_view message) {
  // The legacy transport's `endpoint` event.
  if (post_path_.empty() && message.starts_with('/')) post_path_ = message;
  std::string_view id_text;
  scan::items entries(message);
  for (std::string_view key; !(key = scan::unquote(entries.next())).empty();) {
    if (key == "method") return;
    // Spares a pass over the result.
    if (key == "result" && !id_text.empty()) break;
    const auto value = entries.next();
    if (key == "id") id_text = value;
  }
  if (id_text.empty()) return;
  long id = 0;
  std::from_chars(id_text.begin(), id_text.end(), id);
  if (sent_at_.contains(id) && (server_.kind != transport::http || id == from.id)) {
    finish(id, message);
  } else {
    ++strays_;
  }
}

void client::finish(long id, std::string_view reply) {
  if (auto entry = sent_at_.extract(id)) on_reply(id, reply, now() - entry.mapped());
}

void client::fail_all(std::string_view reason) {
  while (!sent_at_.empty()) finish(sent_at_.begin()->first, reason);
}

}  // namespace troupe::bench
