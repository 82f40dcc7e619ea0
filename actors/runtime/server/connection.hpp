#pragma once

#include <memory>
#include <string>

#include "protocol/client/session.hpp"
#include "transports/connection.hpp"

namespace troupe::actors {

/// One connection and the session that speaks on it.
class server_connection final : private protocol::message_sink {
 public:
  server_connection(std::unique_ptr<transports::connection> connection,
                    protocol::question_handler& host, protocol::session_listener& listener,
                    protocol::client_profile client, protocol::handshake_plan plan,
                    const settings& rules, protocol::time_point now)
      : transport_(std::move(connection)),
        session_({*this, host, listener}, std::move(client), std::move(plan), rules, now) {}

  transports::connection& transport() { return *transport_; }
  protocol::session& session() { return session_; }
  const protocol::session& session() const { return session_; }

 private:
  void send(std::string message, protocol::request_id id) override {
    transport_->send(std::move(message), id);
  }

  void send_mirrored(std::string message, protocol::request_id id,
                     const protocol::header_list& headers) override {
    transport_->send_mirrored(std::move(message), id, headers);
  }

  void withdraw(protocol::request_id id) override { transport_->withdraw(id); }

  std::unique_ptr<transports::connection> transport_;
  protocol::session session_;
};

}  // namespace troupe::actors
