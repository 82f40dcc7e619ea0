#pragma once

// One page's WebSocket. Each message is a JSON object. A binary one is that, a line feed and bytes.
//
//   server: {"challenge"}
//   page:   {"id", "op": "login", "params": {"key", "signature", "link"}}
//   page:   {"id", "op", "params"}, or {"op": "cancel", "params": {"id"}}
//   server: {"id", "report"} any number of times, and then {"id", "result"} or {"id", "error"}
//
// The server sends nothing unasked. A stream is a request for what follows a position, which is
// answered once there is something, and which the page repeats when it has handled the answer. So a
// slow page needs no queue, and resuming after a reconnect is the ordinary case.

#include <map>
#include <memory>
#include <string>

#include "services/web/page_request.hpp"
#include "transports/http/websocket/websocket.hpp"

namespace troupe::web {

/// Logs one page in, and checks and dispatches its requests. Lives on the reactor's thread.
class page_connection : public std::enable_shared_from_this<page_connection> {
 public:
  /// What is known about the page before it logs in.
  struct peer {
    std::string origin;
    bool is_other_local_user = false;
  };

  /// What the page shows, for the list of who is present.
  struct view {
    std::string project;
    std::string chat;
  };

  /// Adds the page to `web.pages`, where it stays until it closes.
  static void start(web_context& web, std::shared_ptr<transports::websocket> socket, peer from);
  page_connection(web_context& web, std::shared_ptr<transports::websocket> socket, peer from);

  /// Unset until it has logged in.
  const std::optional<person>& who() const { return who_; }
  const std::string& key() const { return key_; }
  const std::string& origin() const { return peer_.origin; }

  /// A page that is told that its login has ended does not connect again.
  void close(bool has_login_ended = false);

  /// These two are for `page_request`.
  void send(const std::string& message, const std::string& bytes = {});
  void finish(const page_request& answered, const std::string& message, const std::string& bytes);

  view shows;

 private:
  void on_message(std::string message);
  void dispatch(const std::string& name, const request_ptr& asked);
  void log_in(page_request& asked);
  void on_closed();

  web_context& web_;
  const std::shared_ptr<transports::websocket> socket_;
  const peer peer_;
  const std::string challenge_;
  transports::timer login_deadline_;
  std::optional<person> who_;
  std::string key_;
  std::map<std::uint64_t, request_ptr> open_;
};

}  // namespace troupe::web
