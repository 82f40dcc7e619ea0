#pragma once

// Blocking sockets whose every wait can be cancelled. cpp-httplib's own cannot be while they
// resolve, connect or shake hands, and do not let an address be checked before it is used.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/http/address.hpp"
#include "transports/oauth/web/deadline.hpp"

struct ssl_st;
struct ssl_ctx_st;

namespace troupe::oauth {

result<std::vector<protocol::ip_address>> look_up_host(const std::string& host, deadline& limit);

class wire {
 public:
  /// Tries the addresses in turn.
  result<void> connect(const std::vector<protocol::ip_address>& addresses, std::uint16_t port,
                       const deadline& limit);
  const protocol::ip_address& peer() const { return peer_; }

  result<void> start_tls(ssl_ctx_st* context, const std::string& host, deadline& limit);

  result<void> write(std::string_view bytes, deadline& limit);
  /// Appends what has arrived. False at the end of the stream.
  result<bool> read(std::string& into, deadline& limit);

 private:
  /// Repeats `call` until it moves bytes, which it returns, or meets the end.
  template <class Call>
  result<std::size_t> transfer(short events, deadline& limit, Call call);

  transports::unique_fd socket_;
  protocol::ip_address peer_{};
  std::shared_ptr<ssl_st> tls_;
};

}  // namespace troupe::oauth
