#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "protocol/http/address.hpp"
#include "transports/io/tls_client.hpp"
#include "transports/io/watched_fd.hpp"

namespace troupe::transports {

/// An outgoing TCP connection, with or without TLS, on which nothing blocks. Use it only on the
/// reactor's thread.
class byte_stream {
 public:
  enum class state : std::uint8_t {
    done,
    blocked,  ///< Try again when the `on_ready` task runs.
    closed,
    failed,  ///< `fault` says why.
  };

  struct step {
    state outcome = state::done;
    std::size_t bytes = 0;
  };

  byte_stream() = default;
  ~byte_stream();
  byte_stream(const byte_stream&) = delete;
  byte_stream& operator=(const byte_stream&) = delete;

  /// Replaces the last task. It may run needlessly, and may destroy the stream.
  void on_ready(std::function<void()> task) { ready_ = std::move(task); }

  state connect(reactor& io, const protocol::ip_address& address, std::uint16_t port);
  state finish_connect();
  /// Begins the TLS handshake, or goes on with it.
  state secure(const tls_client_context& trust, const std::string& host);

  step read(std::span<char> into);
  /// After `blocked`, the next call must offer the same bytes.
  step write(std::string_view bytes);

  /// Whether the peer has neither closed the connection nor said anything.
  bool is_idle();
  /// Whether the peer closed the connection before all that was written had reached it.
  bool closed_unread() const;

  const std::string& fault() const { return fault_; }

 private:
  state wait_for(watched_fd::event awaited);
  state fail(int number);
  state note_close();
  step after_system_call(long count, watched_fd::event awaited);
  step after_tls_call(int count);

  watched_fd socket_;
  ssl_st* tls_ = nullptr;
  std::function<void()> ready_;
  bool awaits_reading_ = false;
  bool awaits_writing_ = false;
  bool closed_by_peer_ = false;
  bool broken_ = false;
  std::string fault_;
};

}  // namespace troupe::transports
