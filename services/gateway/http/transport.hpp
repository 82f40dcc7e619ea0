#pragma once

#include <map>
#include <span>

#include "services/gateway/http/authenticator.hpp"
#include "transports/http/server/http_server.hpp"

namespace troupe::serving {

using response_ptr = std::shared_ptr<transports::response_writer>;

class http_session_table;

/// A POST to an MCP route. Its body counts against its token's memory until it is destroyed, which
/// is when all of its requests have ended.
struct open_post {
  /// `account` has been charged `bytes`.
  open_post(response_ptr writer, std::shared_ptr<transports::memory_account> account,
            std::size_t bytes)
      : response(std::move(writer)), account_(std::move(account)), bytes_(bytes) {}
  open_post(const open_post&) = delete;
  open_post& operator=(const open_post&) = delete;
  ~open_post() {
    account_->give_back(bytes_);
    if (response) response->on_gone = nullptr;
  }

  /// Null once the client has broken the connection off.
  response_ptr response;
  std::size_t unanswered = 0;
  bool is_batch = false;
  request_origin origin;

 private:
  const std::shared_ptr<transports::memory_account> account_;
  const std::size_t bytes_;
};

using post_ptr = std::shared_ptr<open_post>;

/// Streamable HTTP for one legacy session, or for one modern request with its retries. It puts each
/// outgoing message on the response that the message belongs to.
class http_server_transport final : public std::enable_shared_from_this<http_server_transport>,
                                    public server_transport {
 public:
  http_server_transport(gateway_context& context, http_session_table& table,
                        authenticator::holder who, std::string only_server, bool is_modern);

  const authenticator::holder holder;
  /// The server in the path, or empty for all servers.
  const std::string server;
  const bool modern;
  /// A legacy session's id, or the `requestState` of a parked modern request.
  std::string key;

  void start(session_factory& factory, json_text capabilities);
  mcp_session& session() { return *session_; }

  /// Hands the messages of one POST to the session. See `mcp_session::receive` for `tool`.
  void receive(std::span<const protocol::incoming_message> messages, const post_ptr& post,
               tool_match tool = {});
  bool has_open_request(const std::string& request) const { return posts_.contains(request); }

  /// From now on, messages that belong to no request go to `response`.
  void open_events(const response_ptr& response);

  /// Ends what carries notifications. A legacy session and running calls go on.
  void end_streams();

  /// Answers the open requests with errors, and ends.
  void close();

  /// `never` while a response is open.
  protocol::time_point idle_since() const { return idle_since_; }

  void deliver(protocol::outgoing_message&& message) override;
  bool congested() const override;
  request_origin origin() const override { return origin_; }
  void on_closed() override;

 private:
  void finish_request(open_post& post, protocol::outgoing_message message);
  void send_without_response(protocol::outgoing_message message);
  void send_unrelated(std::string text);
  void on_gone(open_post& post);
  void note_activity();
  void on_idle_deadline();

  gateway_context& context_;
  http_session_table& table_;
  std::shared_ptr<mcp_session> session_;
  bool ended_ = false;
  request_origin origin_;

  /// The POST that each open request came in, by the request's `id_key`.
  std::map<std::string, post_ptr> posts_;
  /// A parked call still holds the text of the POSTs that it came in.
  std::vector<post_ptr> parked_posts_;
  /// The response to a legacy client's GET.
  response_ptr events_;
  /// Notifications that came while there was no such response.
  std::vector<std::string> missed_;
  protocol::time_point idle_since_ = protocol::never;
  transports::timer idle_deadline_;
};

}  // namespace troupe::serving
