#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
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
  /// Null for plain HTTP.
  std::shared_ptr<SSL_CTX> tls;
  /// Whether requests are those of 2026-07-28.
  bool modern = false;
};

/// JSON-RPC over any of the three transports, on one thread.
class client {
 public:
  /// Called exactly once for each request, with the reply or else the reason for its absence.
  std::function<void(long id, std::string_view reply, double seconds)> on_reply;

  client(endpoint server, double timeout);
  ~client();
  client(const client&) = delete;
  client& operator=(const client&) = delete;

  bool is_modern() const { return server_.modern; }

  /// Starts afresh, with no session and no connections.
  bool open();
  void set_protocol_version(std::string_view version) { version_ = version; }

  /// `members` are those of `params`, without braces. `name` is the tool that they name, if any.
  void request(std::string_view method, std::string_view members, std::string_view name = {});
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
    /// The request of the open HTTP exchange: 0 for a notification or an event stream.
    long id = 0;
    http_response response;
    bool awaits_room = false;
  };

  link* add_link(std::unique_ptr<channel> bytes);
  link* take_connection();
  long open_exchanges() const;
  void queue_http_head(channel& to, std::string_view verb, std::string_view path) const;
  void send(long id, std::string_view method, std::string_view name,
            std::initializer_list<std::string_view> parts);
  void flush();
  void drop(link& ended);

  /// Each reads once, and returns whether the link is of further use.
  bool receive_lines(link& from);
  bool receive_http(link& from);

  void on_message(const link& from, std::string_view message);
  void finish(long id, std::string_view reply);
  void fail_all(std::string_view reason);

  endpoint server_;
  double timeout_;
  std::list<link> links_;
  /// The connections without an exchange, and the links that have something to write.
  std::vector<link*> idle_;
  std::vector<link*> writing_;
  int poller_;
  std::map<long, double> sent_at_;
  std::string version_;
  std::string session_;
  std::string post_path_;
  long last_id_ = 0;
  long strays_ = 0;
};

}  // namespace troupe::bench
