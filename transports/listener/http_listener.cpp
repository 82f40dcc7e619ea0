#include "transports/listener/http_listener.hpp"

#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "transports/listener/http_connection.hpp"

namespace troupe::transports {
namespace {

/// Three quarters, so that servers can still be started.
std::size_t descriptors_for_clients() {
  rlimit files{};
  return getrlimit(RLIMIT_NOFILE, &files) == 0 ? files.rlim_cur - files.rlim_cur / 4 : SIZE_MAX;
}

}  // namespace

http_listener::http_listener(reactor& io, unique_fd socket, listener_rules initial,
                             http_service& service)
    : rules(std::move(initial)),
      io_(io),
      service_(service),
      pause_(io),
      descriptor_room_(descriptors_for_clients()) {
  socket_.open(io, std::move(socket));
  socket_.when(watched_fd::event::readable, [this] { accept(); });
}

http_listener::~http_listener() {
  for (const auto& connection : connections_) connection->abandon();
}

bool http_listener::busy() const {
  return std::ranges::any_of(connections_, &http_connection::busy);
}

void http_listener::accept() {
  constexpr int connections_per_turn = 16;
  for (int count = 0; socket_ && count < connections_per_turn; ++count) {
    unique_fd accepted{accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
    if (!accepted && (errno == EAGAIN || errno == ECONNABORTED)) break;
    // Out of descriptors or memory: the socket stays ready, so waiting for it would spin.
    if (!accepted)
      return pause_.set(std::chrono::steady_clock::now() + std::chrono::milliseconds{100},
                        [this] { accept(); });
    if (!make_room()) {
      constexpr std::string_view full =
          "HTTP/1.1 503 Too Many Connections\r\nRetry-After: 1\r\nContent-Length: 0\r\n"
          "Connection: close\r\n\r\n";
      if (!rules.certificate) send(accepted.get(), full.data(), full.size(), MSG_NOSIGNAL);
      service_.on_response(503);
      continue;
    }
    try {
      connections_.push_back(std::make_shared<http_connection>(*this, std::move(accepted)));
      connections_.back()->start(std::prev(connections_.end()));
    } catch (const std::system_error&) {
      service_.on_response(503);
    }
  }
  socket_.when(watched_fd::event::readable, [this] { accept(); });
}

/// Connections that are idle or still sending a request cannot keep others out.
bool http_listener::make_room() {
  if (connections_.size() < std::min(rules.max_connections, descriptor_room_)) return true;
  const auto idle = std::ranges::find_if_not(connections_, &http_connection::busy);
  if (idle == connections_.end()) return false;
  (*idle)->close();
  return true;
}

}  // namespace troupe::transports
