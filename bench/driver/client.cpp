#include "bench/driver/client.hpp"

#include <algorithm>
#include <charconv>

#include "bench/common/clocks.hpp"
#include "bench/common/scan.hpp"

namespace troupe::bench {

bool client::open() {
  links_.clear();
  session_.clear();
  version_.clear();
  post_path_ = server_.kind == transport::sse ? "" : server_.path;
  if (server_.kind == transport::stdio) {
    return add_link(channel::to_child(server_.command)) != nullptr;
  }
  link* connection = idle_connection();
  if (connection == nullptr || server_.kind == transport::http) return connection != nullptr;
  connection->busy = true;
  connection->bytes->queue(http_head("GET " + server_.path) + "\r\n");
  const double deadline = now() + timeout_;
  while (post_path_.empty() && open_exchanges() > 0 && now() < deadline) pump();
  return !post_path_.empty();
}

void client::request(std::string_view method, std::string_view params) {
  const long id = ++last_id_;
  std::string message = R"({"jsonrpc":"2.0","id":)" + std::to_string(id) + R"(,"method":")";
  message.append(method).append(R"(","params":)").append(params) += '}';
  sent_at_[id] = now();
  send(id, message);
}

void client::notify(const std::string& method) {
  send(0, R"({"jsonrpc":"2.0","method":")" + method + "\"}");
  // Waits for the 202, so that nothing overtakes the notification.
  const long event_streams = server_.kind == transport::sse ? 1 : 0;
  const double deadline = now() + timeout_;
  while (open_exchanges() > event_streams && now() < deadline) pump();
}

void client::pump() {
  polled_.clear();
  for (link& each : links_) {
    each.bytes->flush();
    polled_.push_back({each.bytes->input(), POLLIN});
    polled_.push_back({each.bytes->has_unsent() ? each.bytes->output() : -1, POLLOUT});
  }
  if (poll(polled_.data(), polled_.size(), static_cast<int>(timeout_ * 1000)) == 0) {
    return fail_all("timed out");
  }
  auto input = polled_.begin();
  for (auto each = links_.begin(); each != links_.end(); input += 2) {
    const bool keep =
        input->revents == 0 ||
        (server_.kind == transport::stdio ? receive_lines(*each) : receive_http(*each));
    each = keep ? std::next(each) : links_.erase(each);
  }
  if (!sent_at_.empty() && now() - sent_at_.begin()->second > timeout_) fail_all("timed out");
}

client::link* client::add_link(std::unique_ptr<channel> bytes) {
  if (!bytes) return nullptr;
  links_.push_back({.bytes = std::move(bytes)});
  return &links_.back();
}

client::link* client::idle_connection() {
  const auto idle = std::ranges::find(links_, false, &link::busy);
  return idle != links_.end() ? &*idle : add_link(channel::to_loopback(server_.port));
}

long client::open_exchanges() const {
  return std::ranges::count_if(links_, &link::busy);
}

std::string client::http_head(const std::string& method_and_path) const {
  std::string head = method_and_path +
                     " HTTP/1.1\r\nHost: 127.0.0.1:" + std::to_string(server_.port) +
                     "\r\nAccept: application/json, text/event-stream\r\n";
  if (!server_.token.empty()) head += "Authorization: Bearer " + server_.token + "\r\n";
  if (!session_.empty()) head += "Mcp-Session-Id: " + session_ + "\r\n";
  if (!version_.empty()) head += "MCP-Protocol-Version: " + version_ + "\r\n";
  return head;
}

void client::send(long id, const std::string& message) {
  if (server_.kind == transport::stdio) {
    if (links_.empty()) return finish(id, "not connected");
    links_.front().bytes->queue(message);
    links_.front().bytes->queue("\n");
    return;
  }
  link* connection = idle_connection();
  if (connection == nullptr) return finish(id, "not connected");
  connection->busy = true;
  connection->id = id;
  connection->bytes->queue(http_head("POST " + post_path_) +
                           "Content-Type: application/json\r\nContent-Length: " +
                           std::to_string(message.size()) + "\r\n\r\n");
  connection->bytes->queue(message);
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
  from = {.bytes = std::move(from.bytes)};
  return reusable;
}

void client::on_message(const link& from, std::string_view message) {
  // The legacy transport's `endpoint` event.
  if (post_path_.empty() && message.starts_with('/')) post_path_ = message;
  const auto id_text = scan::member(message, "id");
  if (id_text.empty() || !scan::member(message, "method").empty()) return;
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
