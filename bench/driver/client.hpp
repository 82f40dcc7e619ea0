#pragma once

#include <poll.h>

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <utility>

#include "bench/driver/channel.hpp"
#include "bench/driver/http_response.hpp"

namespace troupe::bench {

enum class transport : std::uint8_t { stdio, http, sse };

struct endpoint {
  transport kind = transport::stdio;
  std::vector<std::string> command;
  /// Always on 127.0.0.1.
  long port = 0;
  std::string path = "/mcp";
  std::string token;
};

/// JSON-RPC over any of the three transports, on one thread.
class client {
 public:
  /// Called exactly once for each request, with the reply or else the reason for its absence.
  std::function<void(long id, std::string_view reply, double seconds)> on_reply;

  client(endpoint server, double timeout) : server_(std::move(server)), timeout_(timeout) {}

  /// Starts afresh, with no session and no connections.
  bool open();
  void set_protocol_version(std::string_view version) { version_ = version; }

  void request(std::string_view method, std::string_view params);
  void notify(const std::string& method);

  /// Writes what is queued, waits for input and delivers it.
  void pump();

  long next_id() const { return last_id_ + 1; }
  long pending() const { return static_cast<long>(sent_at_.size()); }
  pid_t child() const { return links_.empty() ? 0 : links_.front().bytes->child(); }

  /// Counts the replies since the last time that nobody waited for, or on the wrong connection.
  long take_strays() { return std::exchange(strays_, 0); }

 private:
  struct link {
    std::unique_ptr<channel> bytes;
    line_splitter lines;
    /// Whether an HTTP exchange is open, and its request: 0 for a notification or an event stream.
    bool busy = false;
    long id = 0;
    http_response response;
  };

  link* add_link(std::unique_ptr<channel> bytes);
  link* idle_connection();
  long open_exchanges() const;
  std::string http_head(const std::string& method_and_path) const;
  void send(long id, const std::string& message);

  /// Each reads once, and returns whether the link is of further use.
  bool receive_lines(link& from);
  bool receive_http(link& from);

  void on_message(const link& from, std::string_view message);
  void finish(long id, std::string_view reply);
  void fail_all(std::string_view reason);

  endpoint server_;
  double timeout_;
  std::list<link> links_;
  std::vector<pollfd> polled_;
  std::map<long, double> sent_at_;
  std::string version_;
  std::string session_;
  std::string post_path_;
  long last_id_ = 0;
  long strays_ = 0;
};

}  // namespace troupe::bench
