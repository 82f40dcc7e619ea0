#include "transports/http/server/http_server.hpp"

#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "transports/http/server/http_connection.hpp"
#include "transports/os/descriptor_limit.hpp"
#include "transports/os/sockets.hpp"

namespace troupe::transports {
namespace {

/// Clients may take three quarters of the descriptors, so that MCP servers can still be started.
std::size_t descriptors_for_clients() {
  rlimit files{};
  return getrlimit(RLIMIT_NOFILE, &files) == 0 ? files.rlim_cur - files.rlim_cur / 4 : SIZE_MAX;
}

}  // namespace

http_server::http_server(reactor& io, unique_fd socket, http_server_options initial,
                         http_server_handler& handler)
    : rules(std::move(initial)),
      io_(io),
      handler_(handler),
      pause_(io),
      descriptor_allowance_(descriptors_for_clients()) {
  socket_.open(io, std::move(socket));
  socket_.when(watched_fd::event::readable, [this] { accept(); });
}

http_server::~http_server() {
  for (const auto& connection : connections_) connection->abandon();
}

bool http_server::busy() const {
  return std::ranges::any_of(connections_, &http_connection::busy);
}

void http_server::accept() {
  constexpr int connections_per_turn = 16;
  for (int count = 0; socket_ && count < connections_per_turn; ++count) {
    // The connections that were just accepted get a turn to be read, or they would count as idle.
    if (count > 0 && is_full()) break;
    auto accepted = accept_connection(socket_.get());
    if (!accepted && (errno == EAGAIN || errno == ECONNABORTED)) break;
    // Out of descriptors or memory: the socket stays ready, so waiting for it would spin.
    if (!accepted) {
      if (!std::exchange(starved_, true)) handler_.on_warning(why_clients_wait(errno));
      return pause_.set_in(std::chrono::milliseconds{100}, [this] { accept(); });
    }
    starved_ = false;
    if (!evict_idle_connection_if_full()) {
      reject_connection(accepted);
      continue;
    }
    try {
      connections_.push_back(std::make_shared<http_connection>(*this, std::move(accepted)));
      connections_.back()->start(std::prev(connections_.end()));
    } catch (const std::system_error&) {
      handler_.on_response(503);
    }
  }
  socket_.when(watched_fd::event::readable, [this] { accept(); });
}

void http_server::reject_connection(const unique_fd& socket) {
  const auto why =
      "over the limit of " + std::to_string(capacity()) + " connections" +
      (descriptor_allowance_ < rules.max_connections ? " that `ulimit -n` allows\n" : "\n");
  const auto response =
      "HTTP/1.1 503 Too Many Connections\r\nRetry-After: 1\r\nConnection: close\r\n"
      "Content-Type: text/plain\r\nContent-Length: " +
      std::to_string(why.size()) + "\r\n\r\n" + why;
  if (!rules.certificate) send(socket.get(), response.data(), response.size(), MSG_NOSIGNAL);
  handler_.on_refused({.peer = peer_address(socket.get())}, {503, "text/plain", why});
  handler_.on_response(503);
}

/// Connections that are idle or still sending a request cannot keep others out.
bool http_server::evict_idle_connection_if_full() {
  if (!is_full()) return true;
  const auto idle = std::ranges::find_if_not(connections_, &http_connection::busy);
  if (idle == connections_.end()) return false;
  (*idle)->close();
  return true;
}

}  // namespace troupe::transports
