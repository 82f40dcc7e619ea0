#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <optional>

#include "transports/http/server/http_messages.hpp"
#include "transports/io/buffered_stream.hpp"

namespace troupe::transports {

class http_connection;

/// Answers one request, with a whole response or with a stream of server-sent events. Once the
/// response has ended or the client has gone, every call is ignored.
class response_writer {
 public:
  /// Added to the response.
  protocol::header_list headers;
  /// Called if the client leaves before the response ends, and never from inside a call to this
  /// object.
  std::function<void()> on_gone;
  /// Whether a response that takes long may become a stream, to keep proxies and clients waiting.
  bool may_stream = false;

  void respond(outbound_response response);

  void begin_events();
  /// Begins the stream if need be. Neither `data` nor `id` has a line break.
  void send_event(protocol::spliced_text data, std::string_view id = {});
  void end_events();

  /// Answers with 101 and those headers. The connection then belongs to the caller, who must give
  /// it a listener at once. Requires `open`.
  std::shared_ptr<buffered_stream> switch_protocols(const protocol::header_list& upgrade);

  bool streaming() const { return streaming_; }
  bool open() const { return connection_ != nullptr; }
  std::size_t unsent() const;

 private:
  friend class http_connection;

  http_connection* connection_ = nullptr;
  bool streaming_ = false;
};

/// Receives the requests and events of an `http_server`.
class http_server_handler {
 public:
  /// May refuse a request by its head, when the body has yet to come.
  virtual std::optional<outbound_response> check_head(const inbound_request& /*head*/) {
    return {};
  }
  virtual void serve(inbound_request request, const std::shared_ptr<response_writer>& writer) = 0;
  /// Called for each response, including the server's own refusals.
  virtual void on_response(int /*status*/) {}
  /// The server itself has refused a request, of which it may have read only a part.
  virtual void on_refused(const inbound_request& /*head*/, const outbound_response& /*sent*/) {}
  virtual void on_connection_closed() {}
  /// Gets a message for the operator's log.
  virtual void on_warning(const std::string& /*what*/) {}

 protected:
  ~http_server_handler() = default;
};

/// The limits and the certificate of an `http_server`. A change applies to later connections or
/// requests.
struct http_server_options {
  std::size_t max_connections = 0;
  std::size_t header_bytes = 0;
  std::size_t body_bytes = 0;
  /// `stall` is also the time for sending a request, with a second more for each 64 KiB of it.
  stream_limits bounds;
  /// The budget for request bodies that are still arriving.
  std::shared_ptr<memory_budget> uploads;
  /// Null for plain HTTP.
  server_certificate certificate;
  /// Whether the kernel is asked who owns each connection, which must be TCP.
  bool identifies_users = false;
};

/// An HTTP/1.1 server on one listening socket. Use it only on the reactor's thread.
class http_server {
 public:
  /// Throws `std::system_error` if the socket cannot be watched.
  http_server(reactor& io, unique_fd socket, http_server_options initial,
              http_server_handler& handler);
  /// Drops the connections, without calling the handler.
  ~http_server();

  http_server_options rules;

  std::size_t connections() const { return connections_.size(); }
  void stop_accepting() { socket_.close(); }
  /// Whether a response is under way or unsent.
  bool busy() const;

 private:
  friend class http_connection;

  void accept();
  std::size_t capacity() const { return std::min(rules.max_connections, descriptor_allowance_); }
  bool is_full() const { return connections_.size() >= capacity(); }
  bool evict_idle_connection_if_full();
  void reject_connection(const unique_fd& socket);

  reactor& io_;
  http_server_handler& handler_;
  watched_fd socket_;
  timer pause_;
  bool starved_ = false;
  /// What the process's limit on descriptors leaves for connections.
  std::size_t descriptor_allowance_;
  /// The connection that has gone longest without a request is first.
  std::list<std::shared_ptr<http_connection>> connections_;
};

}  // namespace troupe::transports
