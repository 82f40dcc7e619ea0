#pragma once

#include <map>
#include <set>

#include "services/gateway/http/authenticator.hpp"
#include "transports/http/server/http_server.hpp"

namespace troupe::serving {

using exchange_ptr = std::shared_ptr<transports::response_writer>;

class http_server_transport;

class http_transport_owner {
 public:
  /// The client waits for a retry with this `requestState`.
  virtual void on_parked(http_server_transport& client, std::string state) = 0;
  /// The client takes no more requests.
  virtual void on_ending(http_server_transport& client) = 0;
  /// It has also sent its last message.
  virtual void on_ended(http_server_transport& client) = 0;

 protected:
  ~http_transport_owner() = default;
};

/// A legacy session, or one modern request with its retries. Puts each message on the response that
/// it belongs to.
class http_server_transport final : public std::enable_shared_from_this<http_server_transport>,
                                    public session_sink {
 public:
  http_server_transport(gateway_context& context, http_transport_owner& owner,
                        authenticator::holder who, std::string endpoint, bool is_modern);

  const authenticator::holder holder;
  const std::string server;
  const bool modern;
  /// A session's id, or the state that a modern request is parked under.
  std::string key;

  void start(backend& served);
  mcp_session& session() { return *session_; }

  /// Takes the messages of one POST. `requests` has the `id_key` of each request among them, and
  /// `charge` is kept until those are over.
  void post(const std::vector<protocol::frame>& messages, const std::vector<std::string>& requests,
            const exchange_ptr& exchange, const std::shared_ptr<void>& charge);
  bool has_open_request(const std::string& request) const {
    return replies_.contains(request) || abandoned_requests_.contains(request);
  }

  /// Sends what belongs to no request here from now on.
  void open_events(const exchange_ptr& exchange);

  /// Answers what is open with errors, and ends.
  void close();

  /// `never` while a request or stream is open.
  protocol::time_point idle_since() const { return idle_since_; }

  void deliver(protocol::outgoing_message message) override;
  bool congested() const override;
  void on_closed() override;

 private:
  /// The response to one POST.
  struct reply_stream {
    exchange_ptr exchange;
    std::size_t unanswered = 0;
    bool batch = false;
  };

  void finish_request(reply_stream& stream, protocol::outgoing_message message);
  void send_without_response(protocol::outgoing_message message);
  void send_unrelated(std::string text);
  void on_gone(const std::shared_ptr<reply_stream>& stream);
  void note_activity();
  void on_idle_deadline();

  gateway_context& context_;
  http_transport_owner& owner_;
  std::shared_ptr<mcp_session> session_;
  bool ended_ = false;

  std::map<std::string, std::shared_ptr<reply_stream>> replies_;
  std::multimap<std::string, std::shared_ptr<void>> charges_;
  exchange_ptr events_;
  /// Unrelated notifications that came while there was no stream for them.
  std::vector<std::string> missed_;
  /// Requests that are still running, though their responses were broken off.
  std::set<std::string> abandoned_requests_;
  protocol::time_point idle_since_ = protocol::never;
  transports::timer idle_deadline_;
};

}  // namespace troupe::serving
